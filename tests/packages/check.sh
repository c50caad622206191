#!/usr/bin/env bash
# Installs the wheel, the git repository and the C++ library outside the checkout, and runs the demo
# with each. `./dev package` runs this after it has built the wheel.
set -euo pipefail
trap 'echo "Failed at line $LINENO: $BASH_COMMAND"' ERR
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp examples/wordnet.{py,cc} examples/padded_batches.cc "$work"
cd "$work"
export TMPDIR=$work CCACHE_BASEDIR=$work

learns() { "$@" | tail -1 | grep -E 'held-out accuracy: 0\.[7-9]'; }

echo "== The wheel"
wheel=$(echo "$root"/build/dist/feedmill-*manylinux*.whl)
(($(stat -c %s "$wheel") < 15000000))
/usr/bin/python3 -m venv env
env/bin/pip install -q "$wheel"
[[ $(env/bin/pip freeze | sed 's/[ =].*//' | xargs) == "feedmill numpy" ]]
[[ -z $(ldd env/lib/*/site-packages/feedmill/_core*.so | grep '=> /\(usr/\)\?lib' | grep -Ev 'lib(c|dl|m|z|gcc_s|stdc\+\+)\.so') ]]
ls env/lib/*/site-packages/feedmill/{py.typed,_core.pyi} >/dev/null
ls env/lib/*/site-packages/feedmill-*.dist-info/licenses/{Apache-2.0,libssl,libtbb,nanobind} >/dev/null
learns env/bin/python wordnet.py
env/bin/feedmill head -n 1 wordnet.py

echo "== A git URL"
git init -q repository
(cd "$root" && git ls-files -coz --exclude-standard | tar -c --null --ignore-failed-read -T -) | tar -xC repository
git -C repository add -A
git -C repository -c user.name=test -c user.email=test@localhost commit -qm Copy
env/bin/pip uninstall -qy feedmill
# With the folder depth and the flags of build/native, so that ccache has the library's objects.
env/bin/pip install -q "git+file://$work/repository" \
  --config-settings build-dir=build/pip --config-settings setup-args=--werror
learns env/bin/python wordnet.py

echo "== The C++ library"
(cd repository && meson setup build/cpp --werror --prefix "$work/prefix" --libdir lib && meson install -C build/cpp) >log || { cat log; false; }
[[ $(ls prefix/include) == feedmill ]]
# shellcheck disable=SC2046
g++ -std=c++23 padded_batches.cc $(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs feedmill)
./a.out | tail -1 | grep 'in shape 2 6'
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 4.4)
project(demo CXX)
find_package(feedmill REQUIRED)
add_executable(wordnet wordnet.cc)
target_link_libraries(wordnet feedmill::feedmill)
END
{ cmake -B cmake -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" -DCMAKE_BUILD_TYPE=Release && cmake --build cmake; } >log || { cat log; false; }
learns cmake/wordnet

echo "== A missing library"
mkdir nothing
! (cd repository && PKG_CONFIG_LIBDIR=$work/nothing meson setup build/missing) >log || false
grep -o 'apt-get install .*libtbb-dev' log
