import email.utils
import errno
import gzip
import itertools
import subprocess
import sys
import time

import feedmill as fm
import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3fs
import servers
from files import assert_resumes, outcomes, rows, tfrecords
from processes import run_python

LINES = [b"%d " % i + b"x" * (i % 400) for i in range(60_000)]
TEXT = b"\n".join(LINES)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    with servers.nginx(folder) as (plain, secure):
        (folder / "www/lines").write_bytes(TEXT)
        yield folder, plain, secure


@pytest.fixture
def server():
    with servers.Unreliable() as running:
        running.content = TEXT
        yield running


def test_each_reader_takes_a_url(site):
    folder, url, _ = site
    www = folder / "www"
    tfrecords(www / "records", LINES[:99], "GZIP")
    (www / "a table é.csv").write_text("a;b\n1;2,5\n")
    (www / "objects").write_bytes(gzip.compress(b'{"a": [1]}'))
    (www / "empty").touch()
    pq.write_table(
        pa.table({"a": range(5000), "b": [[1]] * 5000}), www / "table", row_group_size=999
    )
    assert list(fm.TextLineDataset([f"{url}/empty", f"{url}/lines"])) == LINES
    assert list(fm.TFRecordDataset([f"{url}/records"] * 40)) == LINES[:99] * 40
    assert rows(fm.CsvDataset(f"{url}/a table é.csv")) == [{"a": 1, "b": 2.5}]
    assert rows(fm.JsonLinesDataset(f"{url}/moved/objects")) == [{"a": [1]}]
    assert rows(fm.ParquetDataset(f"{url}/table")) == [{"a": a, "b": [1]} for a in range(5000)]
    assert fm.io.read_file(f"{url}/lines") == TEXT


def test_a_restore_asks_for_the_rest(site, server):
    assert_resumes(fm.TextLineDataset(f"{site[1]}/lines").batch(5000), [1, 7, 12])
    dataset = fm.TextLineDataset(server.url)
    with iter(dataset) as iterator:
        list(itertools.islice(iterator, 59_000))
    state = iterator.save()
    # The header tells its requests from those of the first iterator that are still on their way.
    marked = fm.TextLineDataset(server.url, storage_options={"headers": {"Restored": "yes"}})
    assert list(marked.iterator(state=state)) == LINES[59_000:]
    starts = {int(r["Range"][6:].split("-")[0]) for r in server.requests if "Restored" in r}
    assert min(starts - {0}) > 0.9 * len(TEXT)
    server.version += 1
    with pytest.raises(fm.DataError, match="has changed since the state was saved"):
        list(dataset.iterator(state=state))


def test_certificates_and_host_names_are_checked(site):
    folder, _, url = site
    trusting = {"ca_file": folder / "cert"}
    assert list(fm.TextLineDataset(f"{url}/lines", storage_options=trusting)) == LINES
    with pytest.raises(fm.DataError, match=r"certificate is not trusted: self.signed"):
        list(fm.TextLineDataset(f"{url}/lines"))
    other_name = url.replace("127.0.0.1", "localhost")
    with pytest.raises(fm.DataError, match="not trusted: hostname mismatch"):
        list(fm.TextLineDataset(f"{other_name}/lines", storage_options=trusting))
    with pytest.raises(fm.DataError, match="redirects from https to http"):
        list(fm.TextLineDataset(f"{url}/down/lines", storage_options=trusting))


@pytest.mark.parametrize("reader", [fm.TextLineDataset, fm.CsvDataset, fm.ParquetDataset])
@pytest.mark.parametrize(
    ("path", "cause"), [("moved/absent", "404"), ("loop", "more than 10 times")]
)
def test_secrets_stay_out_of_errors(site, reader, path, cause):
    with pytest.raises(fm.DataError, match=cause) as caught:
        list(reader(f"{site[1].replace('//', '//me:secret@')}/{path}?signature=secret"))
    assert caught.value.path == f"{site[1]}/{path}"
    assert "secret" not in str(caught.value)
    assert isinstance(caught.value, FileNotFoundError) == (cause == "404")


def test_headers_go_only_to_the_host_that_was_named(server):
    with servers.Unreliable() as other:
        other.content = b"a"
        server.faults = [("redirect", other.url)] * 2
        options = {"headers": {"Authorization": "Bearer token"}}
        assert list(fm.TextLineDataset(server.url, storage_options=options)) == [b"a"]
    assert server.requests[0]["Authorization"] == "Bearer token"
    assert "Authorization" not in other.requests[0]
    with pytest.raises(ValueError, match="characters that HTTP does not allow"):
        fm.TextLineDataset(server.url, storage_options={"headers": {"A": "b\r\nC: d"}})


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize("is_chunked", [True, False])
def test_reading_goes_on_where_it_was_interrupted(server, has_ranges, is_chunked):
    server.has_ranges, server.is_chunked = has_ranges, is_chunked
    server.faults = [
        ("status", 503),
        ("drop", 100_001),
        ("status", 429),
        ("stall", 150_003),
        ("drop", 0),
    ]
    assert list(fm.TextLineDataset(server.url, storage_options={"timeout": 0.3})) == LINES
    starts = [request["Range"][6:].split("-")[0] for request in server.requests[:5]]
    assert starts == ["0", "0", "100001", "100001", "250004" if has_ranges else "150003"]


def test_a_server_that_keeps_failing_is_an_error_after_the_good_lines(server):
    server.faults = [("drop", 1000)] + [("status", 500)] * 9
    *good, error = outcomes(fm.TextLineDataset(server.url, storage_options={"retries": 2}))
    assert good == LINES[: TEXT[:1000].count(b"\n")]
    assert "500 Internal Server Error, in 3 tries at byte 1000" in str(error)
    server.faults, server.requests = [("status", 403)], []
    with pytest.raises(fm.DataError, match="403 Forbidden"):
        list(fm.TextLineDataset(server.url))
    assert len(server.requests) == 1


def test_a_restore_loses_nothing_to_an_outage(server):
    dataset = fm.TextLineDataset(server.url, storage_options={"retries": 0})
    server.faults = [("drop", 1000)]
    iterator, seen = iter(dataset), []
    with pytest.raises(fm.DataError, match="closed the connection"):
        seen.extend(iterator)
    assert seen + list(dataset.iterator(state=iterator.save())) == LINES

    with iter(dataset) as iterator:
        next(iterator)
    server.faults = [("status", 503)] * 99
    with pytest.raises(fm.DataError, match="503"):
        next(dataset.iterator(state=iterator.save()))


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_file_that_changes_is_an_error(server, has_ranges):
    server.has_ranges, server.faults = has_ranges, [("drop", 5000), ("change", TEXT.upper())]
    *good, error = outcomes(fm.TextLineDataset(server.url))
    assert good == LINES[: len(good)]
    assert "the file changed while it was read" in str(error)


@pytest.mark.parametrize(("tag", "has_ranges"), [('W/"same"', True), ("", False)])
def test_a_change_is_found_without_a_strong_etag(server, tag, has_ranges):
    server.tag, server.has_ranges = tag, has_ranges
    server.faults = [("drop", 5000)]
    assert list(fm.TextLineDataset(server.url)) == LINES
    server.faults = [("drop", 5000), ("change", TEXT.upper())]
    with pytest.raises(fm.DataError, match="the file changed while it was read"):
        list(fm.TextLineDataset(server.url))


def test_a_416_is_an_end_only_at_the_size_that_it_tells(server):
    server.tells_size, server.tag = False, "same"
    assert list(fm.TextLineDataset(server.url)) == LINES
    server.faults = [("drop", 5000), ("change", TEXT[:99])]
    with pytest.raises(fm.DataError, match="the file changed while it was read"):
        list(fm.TextLineDataset(server.url))
    server.faults, server.extra_headers = [("status", 416)], {"Content-Range": "bytes */99"}
    with pytest.raises(fm.DataError, match="416"):
        list(fm.TextLineDataset(server.url))


def test_a_content_coding_is_read_or_refused(server):
    server.content, server.extra_headers = gzip.compress(b"a"), {"Content-Encoding": "gzip"}
    assert list(fm.TextLineDataset(server.url)) == [b"a"]
    server.content, server.extra_headers = b"\x0b\x00\x80a\x03", {"Content-Encoding": "BR"}
    with pytest.raises(fm.DataError, match="Content-Encoding br"):
        list(fm.TextLineDataset(server.url))


def test_retry_after_may_be_a_date(server):
    moment = int(time.time()) + 2
    server.content, server.faults = b"a", [("status", 503)]
    server.extra_headers = {"Retry-After": email.utils.formatdate(moment, usegmt=True)}
    assert list(fm.TextLineDataset(server.url)) == [b"a"]
    assert server.requests[1]["time"] >= moment


@pytest.mark.parametrize("start", ["{}/a%2Fb/", "/a%2Fb/", "../a%2Fb/./", ""])
def test_a_redirect_keeps_its_escapes(server, start):
    rest = "day%3D1%2B%25+?key=%2F%3d"
    server.content, server.faults = b"a", [("redirect", start.format(server.url) + rest)]
    assert list(fm.TextLineDataset(f"{server.url}/a%2Fb/old")) == [b"a"]
    assert [request["path"] for request in server.requests[:2]] == ["/a%2Fb/old", f"/a%2Fb/{rest}"]


def test_a_port_does_not_wrap_around(server):
    with pytest.raises(fm.DataError, match="is above 65535"):
        list(fm.TextLineDataset(f"http://127.0.0.1:{server.server_port + 65536}"))


def test_what_arrives_on_an_idle_connection_is_no_answer(server):
    server.content = b"a"
    server.faults = [("append", b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n")]
    dataset = fm.TextLineDataset(server.url, storage_options={"retries": 0})
    assert fm.io.read_file(server.url) == b"a"
    server.may_append.set()
    assert server.has_appended.wait(30)
    assert list(dataset) == [b"a"]


def test_sockets_are_not_left_to_other_programs(server):
    program = """
        fm.io.read_file(sys.argv[1])
        os.system("ls -l /proc/self/fd/")
    """
    server.content = b"a"
    listing = run_python(program, server.url)
    assert "pipe:" in listing
    assert "socket:" not in listing.partition(" 2 -> ")[2]


@pytest.mark.parametrize("url", ["http://127.0.0.1", "http://localhost", "https://127.0.0.1"])
def test_too_few_descriptors_lose_no_url(site, url):
    folder, plain, secure = site
    port = (secure if url.startswith("https") else plain).rpartition(":")[2]
    program = """
        import errno, resource
        options = {"retries": 0, "ca_file": sys.argv[2]}
        lines = fm.TextLineDataset(sys.argv[1], storage_options=options).ignore_errors()
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        for count in [*range(3, 12), 999]:
            resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))
            try:
                print(sum(map(len, lines.batch(9999))))
            except OSError as error:
                assert error.errno == errno.EMFILE and "ulimit -n" in str(error), error
                print("refused")
    """
    results = run_python(program, f"{url}:{port}/lines", folder / "cert").split()
    assert set(results) == {"refused", str(len(LINES))}


@pytest.mark.parametrize("step", ["info", "cat_file"])
def test_a_shortage_inside_fsspec_is_not_skipped(step, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("cannot connect") from OSError(errno.EMFILE, "Too many open files")

    files = fsspec.filesystem("memory")
    files.pipe("/lines", b"a")
    lines = fm.TextLineDataset(fm.Dataset.from_tensors("memory://lines")).ignore_errors()
    assert list(lines) == [b"a"]
    monkeypatch.setattr(type(files), step, fail)
    with pytest.raises(OSError, match="ulimit -n") as caught:
        list(lines)
    assert caught.value.errno == errno.EMFILE


# A redirect's connection is not kept, so the I/O threads shake hands all the time.
SHAKING_HANDS = """
    def read(count):
        return fm.TextLineDataset([sys.argv[1]] * count, storage_options={"ca_file": sys.argv[2]})

    busy = iter(read(int(sys.argv[3])).repeat().filter(fm.strings.length(fm.element) < 0))
    threading.Thread(target=next, args=[busy], daemon=True).start()
"""


def run_while_shaking_hands(site, files, program):
    folder, _, url = site
    (folder / "www/short").write_text("a")
    return run_python(SHAKING_HANDS + program, f"{url}/moved/short", folder / "cert", files)


def test_a_fork_while_threads_shake_hands(site):
    program = """
    for _ in range(60):
        time.sleep(0.003)
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(len(list(read(1))))
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 1
    """
    run_while_shaking_hands(site, 2, program)


def test_an_exit_while_threads_shake_hands(site):
    for _ in range(3):
        run_while_shaking_hands(site, 99, "    time.sleep(0.2)")


def test_slow_connections_are_used_side_by_side(server):
    server.bytes_a_second = 10e6
    assert list(fm.TextLineDataset(server.url)) == LINES
    assert server.most_active >= 4


def test_closing_drops_a_stalled_connection(server):
    server.faults = [("stall", 100_000)]
    with iter(fm.TextLineDataset(server.url, storage_options={"timeout": 0.2})) as iterator:
        assert next(iterator) == LINES[0]
    time.sleep(0.5)
    assert len(server.requests) == 1


def test_a_cache_follows_a_remote_file(server, tmp_path):
    server.content = b"old"
    assert list(fm.TextLineDataset(server.url).cache(tmp_path / "cache")) == [b"old"]
    server.content, server.version = b"new", 2
    assert list(fm.TextLineDataset(server.url).cache(tmp_path / "cache")) == [b"new"]


@pytest.fixture(scope="module")
def s3():
    port = servers.free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as moto:
        try:
            servers.wait_for_port(port)
            options = {
                "endpoint_url": f"http://127.0.0.1:{port}",
                "key": "dummy",
                "secret": "dummy",
            }
            options["client_kwargs"] = {"region_name": "us-east-1"}
            s3fs.S3FileSystem(**options).call_s3("create_bucket", Bucket="data")
            yield s3fs.S3FileSystem(**options), options
        finally:
            moto.terminate()


def test_s3(s3, tmp_path):
    files, options = s3
    pq.write_table(pa.table({"a": np.arange(9)}), tmp_path / "table")
    files.pipe({"data/b.txt": TEXT, "data/a.txt": gzip.compress(b"first"), "data/c.txt": b""})
    files.pipe("data/table", (tmp_path / "table").read_bytes())
    dataset = fm.TextLineDataset("s3://data/*.txt", storage_options=options)
    assert list(dataset) == [b"first", *LINES]
    assert_resumes(dataset.batch(20_000), [2])
    names = fm.Dataset.list_files("s3://data/[ac].txt", storage_options=options)
    assert list(names) == [b"s3://data/a.txt", b"s3://data/c.txt"]
    assert list(fm.TextLineDataset(names, storage_options=options)) == [b"first"]
    assert len(fm.ParquetDataset("s3://data/table", storage_options=options)) == 9
    assert list(fm.TextLineDataset(files.url("data/a.txt"))) == [b"first"]
    with pytest.raises(FileNotFoundError, match="s3://data/absent"):
        fm.TextLineDataset("s3://data/absent", storage_options=options)


def test_an_s3_object_that_changes_is_an_error(s3):
    files, options = s3
    files.pipe("data/changing", TEXT)
    dataset = fm.TextLineDataset("s3://data/changing", storage_options=options)
    iterator = iter(dataset.with_options(memory_limit=1))
    next(iterator)
    files.pipe("data/changing", TEXT.upper())
    with pytest.raises(fm.DataError, match="changed while it was read"):
        list(iterator)


def test_an_unknown_scheme_is_named():
    with pytest.raises(fm.DataError, match="Protocol not known: nonsense"):
        fm.TextLineDataset("nonsense://a/b")


def test_a_cache_stores_no_secret_of_a_nested_url(server, tmp_path):
    server.content, opened = b"a", []
    url = server.url.replace("//", "//me:secret@") + "/lines?signature=secret"
    lines = fm.Dataset.range(1).flat_map(lambda _: opened.append(1) or fm.TextLineDataset(url))
    cached = lines.cache(tmp_path / "cache", version="1")
    assert list(cached) == list(cached) == [b"a"]
    assert len(opened) == 1
    assert b"secret" not in (tmp_path / "cache").read_bytes()
    server.content, server.version = b"b", 2
    assert list(cached) == [b"b"]
