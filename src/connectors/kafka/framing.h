#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "connectors/kafka/message_schema.h"
#include "connectors/kafka/messages.h"

namespace dimsmith::kafka {

/// A message without its frame.
struct Body {
  const MessageSchema* schema = nullptr;
  std::string_view bytes;
};

/// The schemas of one topic's messages, each fetched and read once. Thread-safe.
class Schemas {
 public:
  Schemas(const Connection& connection, Topic::Format format)
      : connection_(connection), format_(format) {}

  /// Takes the frames off messages, for one thread. A run of messages with one schema is quick.
  class Unframer {
   public:
    explicit Unframer(Schemas& schemas) : schemas_(schemas) {}

    /// Of a message with a value. Throws BadMessage, or an Error that is not the message's fault.
    Body body_of(const Message& message);

   private:
    struct Entry;
    friend Schemas;

    Body from_registry(const Message& message);
    Body from_connect(std::string_view value);

    Schemas& schemas_;
    std::string_view last_frame_;
    const Entry* last_ = nullptr;
  };

 private:
  using Entry = Unframer::Entry;
  using Describe = std::function<MessageSchema(bool has_plain_decimals)>;

  const Entry& entry(const std::string& key, const std::function<Describe()>& find);

  const Connection& connection_;
  Topic::Format format_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Entry>> entries_;
  /// Why there is no such schema, and since when that is known.
  std::map<std::string, std::pair<std::string, Stopwatch>> missing_;
};

/// How the engine is to read a file of bodies.
struct EngineInput {
  std::string format;
  std::string settings;  ///< Each with a comma after it.
};

/// Writes bodies of one schema so that none can run over into the next.
EngineInput write_for_engine(const MessageSchema& schema, std::span<const std::string_view> bodies,
                             File& file);

}  // namespace dimsmith::kafka
