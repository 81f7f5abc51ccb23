#include "connectors/kafka/reading.h"

#include <algorithm>

#include "base/error.h"
#include "data/schema.h"
#include "engine/conversion.h"
#include "engine/sql.h"
#include "engine/zones.h"

namespace dimsmith::kafka {
namespace {

using Form = Shape::Form;

constexpr const char* kJsonText = "Nullable(String)";

/// A time's text as `convert` takes it. A whole number counts the type's days or ticks from 1970.
std::string time_text(const std::string& text, const Type& to, const Zone& zone) {
  const std::string is_count = fmt::format("match({}, '^-?[0-9]{{1,18}}$')", text);
  const std::string count = fmt::format("toInt64OrZero({})", text);
  if (to.kind == Kind::Date) {
    return fmt::format("if({} AND abs({}) < 2900000, toString({}), {})", is_count, count,
                       date_of_day(count), text);
  }
  int64_t ticks = 1;
  for (int digit = 0; digit < to.scale; ++digit) ticks *= 10;
  // A count of coarser units would fall in 1970, and one of finer units after 2286.
  const std::string is_plausible =
      fmt::format("({0} = 0 OR abs({0}) BETWEEN {1} AND {2})", count,
                  to.scale == 0 ? 0 : 31'536'000 * ticks, 9'000'000'000 * ticks);
  const std::string counted =
      fmt::format("toString(reinterpret(if({}, {}, 0), 'DateTime64({}, \\'UTC\\')'))", is_plausible,
                  count, to.scale);
  const std::string clock = fmt::format("replaceOne({}, 'T', ' ')", text);
  return fmt::format(
      "multiIf(endsWith({0}, 'Z'), left({1}, -1), length({0}) = 19 AND substring({0}, 5, 1) = '-', "
      "{2}, {3} AND {4}, {5}, match({0}, {6}), "
      "ifNull(toString(parseDateTime64BestEffortOrNull({0}, 6, 'UTC')), {0}), {2})",
      text, clock, zone.is_utc() ? clock : as_utc_text(text, to, zone), is_count, is_plausible,
      counted,
      sql::text(R"(^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6}0*)? ?[-+]\d\d(:?\d\d)?$)"));
}

/// JSON has other ways to write a whole number.
std::string integer_text(const std::string& text, const Type& to) {
  std::string whole = fmt::format("if(endsWith({0}, '.0'), left({0}, -2), {0})", text);
  if (to.bits > 8) return whole;
  return fmt::format("multiIf({0} = 'true', '1', {0} = 'false', '0', {1})", text, whole);
}

class Reader {
 public:
  explicit Reader(const ReadingRules& rules) : rules_(rules) {}

  /// Without an alias, `first` is worked into the value and the fault.
  Reading read(const Shape& field, const Shape& wanted, const std::string& raw,
               const std::string& alias = "") {
    const Shape given = is_bare_json(field) ? wanted : field;
    if (given.form == Form::Scalar) return read_scalar(given, wanted.natural_type(), raw, alias);
    const std::string& value = alias.empty() ? raw : alias;
    Reading reading = read_parts(given, given.form == wanted.form ? wanted : given, value);
    reading.first = raw;
    if (given.form == wanted.form) return reading;
    const Conversion whole = convert(reading.value, given.natural_type(), wanted.natural_type());
    reading.value = whole.value;
    reading.fault = sql::any_of({reading.fault, whole.lossy});
    return reading;
  }

 private:
  Reading read_scalar(const Shape& given, const Type& to, const std::string& raw,
                      const std::string& alias) const {
    const bool is_json = given.wire.empty();
    // The engine is strict about these.
    const bool is_parsed = is_json && (to.kind == Kind::Float || to.name.starts_with("Enum"));
    Type from = is_parsed ? to : is_json || given.means_text ? Type::text() : given.type;
    from.guessed = false;
    Reading reading{.wire = is_parsed ? to.with_nullable(true).sql()
                            : is_json ? kJsonText
                                      : given.wire,
                    .first = given.meaning ? given.meaning(raw) : raw};
    if (to.is_time() && (from.kind == Kind::String || from.kind == Kind::Integer)) {
      reading.first = time_text(fmt::format("toString({})", reading.first), to, rules_.zone);
      from = Type::text();
    } else if (given.is_local && !rules_.zone.is_utc()) {
      reading.first = from_zone(reading.first, from, rules_.zone);
    } else if (is_json && to.kind == Kind::Integer) {
      reading.first = integer_text(reading.first, to);
    }
    const std::string& value = alias.empty() ? reading.first : alias;
    const Conversion conversion =
        from.name == to.name ? Conversion{value} : convert(value, from, to);
    reading.value = conversion.value;
    reading.fault = conversion.lossy;
    const bool is_never_null =
        from.name == to.name && !given.meaning && !reading.wire.starts_with("Nullable");
    if (to.nullable || to.kind == Kind::Nested || is_never_null) return reading;
    reading.value =
        fmt::format("ifNull({}, defaultValueOfTypeName({}))", reading.value, sql::text(to.name));
    const std::string& fills = depth_ > 0 ? "" : rules_.fills_null;
    reading.fault = sql::any_of({reading.fault, fmt::format("(isNull({}) AND NOT ({}))", value,
                                                            fills.empty() ? "0" : fills)});
    return reading;
  }

  Reading read_each(const Shape& given, const Shape& wanted, const std::string& array) {
    const std::string element = fmt::format("dimsmith_e{}", ++depth_);
    Reading each = read(given, wanted, element);
    --depth_;
    const auto over_all = [&](const char* function, const std::string& body) {
      return body.empty() ? "" : fmt::format("{}({} -> {}, {})", function, element, body, array);
    };
    each.value = each.value == element ? array : over_all("arrayMap", each.value);
    each.fault = over_all("arrayExists", each.fault);
    return each;
  }

  Reading read_map(const Shape& given, const Shape& wanted, const std::string& map) {
    const auto side = [&](size_t i, const char* function) {
      return read_each(given.children[i], wanted.children[i],
                       given.is_pairs ? fmt::format("tupleElement({}, {})", map, i + 1)
                                      : fmt::format("{}({})", function, map));
    };
    const Reading keys = side(0, "mapKeys");
    const Reading values = side(1, "mapValues");
    return {.wire = given.is_pairs
                        ? fmt::format("Array(Tuple({} {}, {} {}))", given.children[0].wire_name,
                                      keys.wire, given.children[1].wire_name, values.wire)
                        : fmt::format("Map({}, {})", Type::parse(keys.wire).name, values.wire),
            .value = fmt::format("mapFromArrays({}, {})", keys.value, values.value),
            .fault = sql::any_of({keys.fault, values.fault})};
  }

  Reading read_record(const Shape& given, const Shape& wanted, const std::string& tuple) {
    Strings values = spell_each(wanted.children, [](const Shape& field) {
      return fmt::format("defaultValueOfTypeName({})", sql::text(field.natural_type().sql()));
    });
    Strings wires;
    Strings faults;
    for (const Shape& field : given.children) {
      const bool by_position = wanted.children.front().name.empty();
      const Shape* place = !by_position                   ? find_named(wanted.children, field.name)
                           : wires.size() < values.size() ? &wanted.children[wires.size()]
                                                          : nullptr;
      if (place == nullptr) fail("its type has no place for the field '{}'", field.name);
      const Reading part =
          read(field, *place, fmt::format("tupleElement({}, {})", tuple, wires.size() + 1));
      const std::string& name = field.wire_name.empty() ? field.name : field.wire_name;
      wires.push_back(name.empty() ? part.wire : sql::name(name) + " " + part.wire);
      values[static_cast<size_t>(place - wanted.children.data())] = part.value;
      faults.push_back(part.fault);
    }
    return {.wire = fmt::format("Tuple({})", join(wires)),
            .value = fmt::format("tuple({})", join(values)),
            .fault = sql::any_of(faults)};
  }

  Reading read_parts(const Shape& given, const Shape& wanted, const std::string& value) {
    Reading reading;
    if (given.form == Form::Array) {
      reading = read_each(given.children[0], wanted.children[0], value);
      reading.wire = fmt::format("Array({})", reading.wire);
    } else {
      reading = given.form == Form::Map ? read_map(given, wanted, value)
                                        : read_record(given, wanted, value);
    }
    reading.value = sql::cast(reading.value, wanted.natural_type());
    return reading;
  }

  const ReadingRules& rules_;
  int depth_ = 0;  ///< In arrays and maps.
};

}  // namespace

bool is_bare_json(const Shape& shape) {
  return shape.wire.empty() && !shape.is_pairs && std::ranges::all_of(shape.children, is_bare_json);
}

Reading read_as(const Shape& field, const Type& wanted, const std::string& raw,
                const std::string& alias, const ReadingRules& rules) {
  if (rules.trusts_plain && field.plain_as == Shape::of(wanted).natural_type().sql()) {
    const std::string in_utc =
        wanted.bits == 32 ? "DateTime('UTC')" : Type::date_time(wanted.scale).name;
    const Type wire =
        wanted.kind == Kind::DateTime ? Type::parse(in_utc).with_nullable(wanted.nullable) : wanted;
    return {wire.sql(), raw, wire.sql() == wanted.sql() ? alias : sql::cast(alias, wanted)};
  }
  Reading reading = Reader(rules).read(field, Shape::of(wanted), raw, alias);
  reading.value = sql::cast(reading.value, wanted);
  return reading;
}

std::string wire_of(const Shape& field) {
  return read_as(field, field.natural_type(), "", "", {}).wire;
}

}  // namespace dimsmith::kafka
