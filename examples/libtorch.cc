// Trains a linear model with LibTorch, stops in mid-epoch, and resumes from one checkpoint that
// holds the model and the iterator: libtorch CHECKPOINT.

#include <ATen/DLConvertor.h>
#include <feedmill/feedmill.h>
#include <torch/nn/modules/linear.h>
#include <torch/serialize/archive.h>

namespace fm = feedmill;

namespace {

torch::Tensor to_torch(const fm::Element& value) {
  return at::fromDLPack(fm::to_dlpack(value.dense()));
}

fm::Dataset make_batches() {
  torch::manual_seed(0);
  const torch::Tensor x = torch::randn({4096, 8});
  const torch::Tensor y = x.sum(1, /*keepdim=*/true) + 3;
  return fm::from_tensor_slices(
             {{"x", fm::from_dlpack(at::toDLPack(x))}, {"y", fm::from_dlpack(at::toDLPack(y))}}) |
         fm::shuffle() | fm::batch(32);
}

/// Takes up to `steps` steps, and gives the last loss.
double train(torch::nn::Linear& model, fm::Iterator& batches, int steps) {
  double last = 0;
  for (std::optional<fm::Element> batch; steps-- > 0 && (batch = batches.next());) {
    const torch::Tensor loss =
        torch::mse_loss(model(to_torch((*batch)["x"])), to_torch((*batch)["y"]));
    model->zero_grad();
    loss.backward();
    for (torch::Tensor& weights : model->parameters()) weights.data().sub_(weights.grad(), 0.02);
    last = loss.item<double>();
  }
  return last;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string path = argc > 1 ? argv[1] : "checkpoint.pt";
  torch::nn::Linear model(8, 1);
  fm::Iterator batches = make_batches().iterator();
  fmt::print("loss after 10 steps: {:.6f}\n", train(model, batches, 10));
  torch::serialize::OutputArchive saving;
  model->save(saving);
  saving.write("iterator", batches.save());
  saving.save_to(path);
  fmt::print("loss at the end: {:.6f}\n", train(model, batches, 1000));

  torch::nn::Linear restored(8, 1);
  torch::serialize::InputArchive loading;
  loading.load_from(path);
  restored->load(loading);
  c10::IValue state;
  loading.read("iterator", state);
  fm::Iterator rest = make_batches().iterator({.state = state.toStringRef()});
  fmt::print("loss at the end of the resumed run: {:.6f}\n", train(restored, rest, 1000));
}
