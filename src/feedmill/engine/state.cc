#include "feedmill/engine/state.h"

#include <farmhash.h>

#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "feedmill/engine/node.h"
#include "feedmill/serialization/envelope.h"

namespace feedmill {
namespace {

using wire::nested;
using wire::number;

constexpr Envelope kStateEnvelope{"FMST", 1, "the state"};

enum StateField : uint8_t { kEpoch = 1, kOperator, kSeed, kCheckpoint };
enum OperatorField : uint8_t { kOperatorName = 1, kArguments };
enum CheckpointField : uint8_t {
  kCheckpointPosition = 1,
  kAnchorPosition,
  kAnchorField,
  kAnchorInput,
  kAnchorCarry
};

uint64_t hash(std::string_view bytes) { return util::Fingerprint64(bytes.data(), bytes.size()); }

struct Identity {
  std::string name;
  uint64_t arguments = 0;
};

std::vector<Identity> identities(const Dataset& dataset) {
  std::vector<Identity> all;
  dataset.node().for_each([&](const Node& node) {
    if (!node.op.only_tunes) all.push_back({node.op.name, hash(node.op.arguments)});
  });
  return all;
}

void check_same_pipeline(const std::vector<Identity>& saved, const std::vector<Identity>& here) {
  const auto chain = [](const std::vector<Identity>& operators) {
    std::string text;
    for (const Identity& op : operators) text += (text.empty() ? "" : " | ") + op.name;
    return text;
  };
  if (chain(saved) != chain(here) || saved.size() != here.size()) {
    throw argument_error("the state is from another pipeline: {}, not {}", quote(chain(saved), 400),
                         quote(chain(here), 400));
  }
  for (size_t i = 0; i < here.size(); ++i) {
    if (saved[i].arguments == here[i].arguments) continue;
    throw argument_error("the state is from another pipeline: its {} (operator {}) had other {}",
                         here[i].name, i + 1, i == 0 ? "data, files or arguments" : "arguments");
  }
}

void write_checkpoint(protozero::pbf_writer& parent, uint32_t field, const Checkpoint& checkpoint) {
  protozero::pbf_writer message(parent, field);
  message.add_int64(kCheckpointPosition, checkpoint.position);
  if (!checkpoint.anchor) return;
  message.add_int64(kAnchorPosition, checkpoint.anchor->position);
  for (const int64_t word : checkpoint.anchor->fields) message.add_int64(kAnchorField, word);
  if (checkpoint.anchor->carry) message.add_bytes(kAnchorCarry, checkpoint.anchor->carry());
  for (const Checkpoint& input : checkpoint.anchor->inputs) {
    write_checkpoint(message, kAnchorInput, input);
  }
}

Error damaged(std::string_view cause) { return kStateEnvelope.damaged(cause); }

int64_t read_count(protozero::pbf_reader& message) {
  const int64_t count = message.get_int64();
  // So far below the end of int64 that no run can count on to it.
  if (count < 0 || count > kNoLimit - (int64_t{1} << 56))
    throw damaged("it holds a count that is out of range");
  return count;
}

Checkpoint read_checkpoint(protozero::pbf_reader message, int depth) {
  if (depth > Dataset::kMaxDepth) throw damaged("it nests too deep");
  Checkpoint checkpoint;
  const auto anchor = std::make_shared<Anchor>();
  while (message.next()) {
    const uint32_t key = message.tag_and_type();
    if (key == number(kCheckpointPosition)) {
      checkpoint.position = read_count(message);
    } else if (key == number(kAnchorPosition)) {
      anchor->position = read_count(message);
      checkpoint.anchor = anchor;
    } else if (key == number(kAnchorField)) {
      anchor->fields.push_back(read_count(message));
    } else if (key == nested(kAnchorCarry)) {
      anchor->carry = [bytes = message.get_bytes()] { return bytes; };
    } else if (key == nested(kAnchorInput)) {
      anchor->inputs.push_back(read_checkpoint(message.get_message(), depth + 1));
    } else {
      throw damaged("it holds an unknown field");
    }
  }
  return checkpoint;
}

Identity read_identity(protozero::pbf_reader message) {
  Identity identity;
  while (message.next()) {
    if (message.tag_and_type() == nested(kOperatorName)) {
      identity.name = message.get_string();
    } else if (message.tag_and_type() == number(kArguments)) {
      identity.arguments = message.get_uint64();
    } else {
      throw damaged("it holds an unknown field");
    }
  }
  return identity;
}

}  // namespace

std::string encode_state(const State& state, const Dataset& dataset) {
  std::string bytes = kStateEnvelope.header();
  protozero::pbf_writer message(bytes);
  message.add_uint64(kEpoch, state.epoch);
  for (const Identity& identity : identities(dataset)) {
    protozero::pbf_writer op(message, kOperator);
    op.add_string(kOperatorName, identity.name);
    op.add_uint64(kArguments, identity.arguments);
  }
  for (const uint64_t seed : state.drawn_seeds) message.add_uint64(kSeed, seed);
  write_checkpoint(message, kCheckpoint, state.next);
  kStateEnvelope.check_size(bytes);
  return Envelope::sealed(std::move(bytes));
}

State decode_state(std::string_view bytes, const Dataset& dataset) {
  const std::string_view body = kStateEnvelope.open(bytes);
  State state;
  std::vector<Identity> saved;
  try {
    for (protozero::pbf_reader message(body.data(), body.size()); message.next();) {
      const uint32_t key = message.tag_and_type();
      if (key == number(kEpoch)) {
        state.epoch = message.get_uint64();
      } else if (key == nested(kOperator)) {
        saved.push_back(read_identity(message.get_message()));
      } else if (key == number(kSeed)) {
        state.drawn_seeds.push_back(message.get_uint64());
      } else if (key == nested(kCheckpoint)) {
        state.next = read_checkpoint(message.get_message(), 0);
      } else {
        throw damaged("it holds an unknown field");
      }
    }
  } catch (const protozero::exception& error) {
    throw damaged(error.what());
  }
  check_same_pipeline(saved, identities(dataset));
  return state;
}

}  // namespace feedmill
