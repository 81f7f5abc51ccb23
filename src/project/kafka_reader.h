#pragma once

#include <vector>

#include "project/definitions.h"

/// The parts of project files that are about Kafka.
namespace dimsmith {

/// Stores a `kafka://user:password@b1:9092,b2:9092`.
void store_kafka_url(const std::string& url, Connection& connection);
/// `others`, then the attributes that only a Kafka <connection> has.
std::vector<Attribute> with_kafka_attributes(KafkaAccess& access, std::vector<Attribute> others);
Child kafka_options(KafkaAccess& access);
void check_kafka_attributes(const Element& element, const Connection& connection);

Strings topic_formats();
/// `others`, then the attributes that only a topic's <source> has.
std::vector<Attribute> with_topic_attributes(Topic& topic, std::vector<Attribute> others);
/// For a <source> with 'topic' that has been read: refuses what does not go with that.
void settle_topic_source(const Element& element, Source& source, const Definitions& definitions);
/// Gives the target of a transform with topics its defaults, and refuses one that cannot be fed by
/// new messages alone.
void settle_topics(const Element& root, Transform& transform, const Definitions& definitions);

}  // namespace dimsmith
