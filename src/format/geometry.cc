#include "format/geometry.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "change/value_text.h"

namespace rowtap {
namespace {

enum Shape : std::uint8_t { kPoint = 1, kLine, kPolygon, kMultiPoint, kMultiLine, kMultiPolygon, kCollection };

// WKB is a byte for the byte order, four for the shape, then coordinates, or a count and that many parts.
constexpr std::size_t kHeadBytes = 5;

class WkbReader {
 public:
  explicit WkbReader(Bytes wkb, bool checks_byte_order = false) noexcept
      : in_(wkb), checks_byte_order_(checks_byte_order) {}

  Shape shape() {
    const std::uint8_t byte_order = in_.u8();
    if (checks_byte_order_ && byte_order > 1) fail(ErrorKind::kCorrupt, "an unknown byte order");
    is_little_endian_ = byte_order != 0;
    const std::uint64_t code = number(4);
    if (code < kPoint || code > kCollection) fail(ErrorKind::kCorrupt, "an unknown shape");
    return static_cast<Shape>(code);
  }
  std::uint64_t count() { return number(4); }
  double coordinate() { return std::bit_cast<double>(number(8)); }
  [[nodiscard]] bool at_end() const noexcept { return in_.at_end(); }

 private:
  std::uint64_t number(std::size_t width) { return is_little_endian_ ? in_.uint_le(width) : in_.uint_be(width); }

  ByteReader in_;
  bool checks_byte_order_;
  bool is_little_endian_ = true;
};

class TextPrinter {
 public:
  TextPrinter(WkbReader& in, Buffer& out, bool is_for_search) noexcept
      : in_(in), out_(out), is_for_search_(is_for_search) {}

  void print_named(unsigned depth) {
    constexpr unsigned kMostDepth = 100;
    constexpr std::array<std::string_view, 7> kNames{
        "POINT ", "LINESTRING ", "POLYGON ", "MULTIPOINT ", "MULTILINESTRING ", "MULTIPOLYGON ", "GEOMETRYCOLLECTION "};
    if (depth > kMostDepth) fail(ErrorKind::kCorrupt, "too deep");
    const Shape shape = in_.shape();
    out_.append(kNames.at(shape - kPoint));
    if (shape == kCollection) return print_list([&] { print_named(depth + 1); });
    if (shape < kMultiPoint) return print_simple(shape);
    print_list([&] {
      const Shape part = in_.shape();
      if (shape - part != kMultiPoint - kPoint) fail(ErrorKind::kCorrupt, "a part of another shape");
      if (part == kPoint && is_for_search_) return print_position();
      print_simple(part);
    });
  }

 private:
  void print_simple(Shape shape) {
    const auto print_line = [this] { print_list([this] { print_position(); }); };
    if (shape == kLine) return print_line();
    if (shape == kPolygon) return print_list(print_line);
    out_.push_back('(');
    print_position();
    out_.push_back(')');
  }

  template <typename PrintPart>
  void print_list(const PrintPart& print_part) {
    const std::uint64_t count = in_.count();
    for (std::uint64_t i = 0; i < count; ++i) {
      out_.append(i == 0 ? "(" : ", ");
      print_part();
    }
    out_.append(count == 0 ? "EMPTY" : ")");
  }

  void print_position() {
    print_coordinate();
    out_.push_back(' ');
    print_coordinate();
  }

  void print_coordinate() {
    // For any double without an exponent.
    constexpr std::size_t kRoom = 400;
    const double number = in_.coordinate();
    if (!std::isfinite(number)) fail(ErrorKind::kCorrupt, "no number");
    char* const next = out_.reserve(kRoom);
    out_.commit(is_for_search_ ? write_double(next, number)
                               : std::to_chars(next, next + kRoom, number, std::chars_format::fixed).ptr);
  }

  WkbReader& in_;
  Buffer& out_;
  bool is_for_search_;
};

}  // namespace

std::optional<Geometry> Geometry::from_column(Bytes bytes) noexcept {
  if (bytes.size() < sizeof srid + kHeadBytes) return std::nullopt;
  return Geometry{load<std::uint32_t>(bytes.data()), bytes.subspan(sizeof srid)};
}

std::optional<Geometry::Point> Geometry::as_point() const {
  if (wkb.size() != kHeadBytes + 2 * sizeof(double)) return std::nullopt;
  try {
    WkbReader in(wkb);
    if (in.shape() != kPoint) return std::nullopt;
    return Point{in.coordinate(), in.coordinate()};
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool Geometry::append_text(Buffer& out, Spelling spelling) const {
  const bool is_for_search = spelling == Spelling::kSearch;
  const std::size_t start = out.size();
  try {
    WkbReader in(wkb, is_for_search);
    TextPrinter(in, out, is_for_search).print_named(0);
    if (!in.at_end()) fail(ErrorKind::kCorrupt, "bytes behind its end");
    return true;
  } catch (const Error&) {
    out.truncate(start);
    return false;
  }
}

}  // namespace rowtap
