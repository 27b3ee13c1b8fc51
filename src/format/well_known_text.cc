#include "format/well_known_text.h"

#include <array>
#include <bit>
#include <cmath>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "change/value_text.h"

namespace rowtap {
namespace {

enum class Shape : std::uint8_t { kAny, kPoint, kLine, kPolygon, kPoints, kLines, kPolygons, kCollection };
constexpr std::array<std::string_view, 8> kShapeNames{
    "", "POINT ", "LINESTRING ", "POLYGON ", "MULTIPOINT ", "MULTILINESTRING ", "MULTIPOLYGON ", "GEOMETRYCOLLECTION "};
constexpr int kDeepestNesting = 100;

class ShapeWriter {
 public:
  ShapeWriter(Buffer& out, ByteReader& in) : out_(out), in_(in) {}

  // A member of a MULTI… has a header like any shape, but its name is left out.
  void write(Shape expected, int depth) {
    const std::uint8_t byte_order = in_.u8();
    is_big_endian_ = byte_order == 0;
    const std::uint64_t type = number(4);
    require(byte_order <= 1 && type > 0 && type < kShapeNames.size() && depth < kDeepestNesting);
    const auto shape = static_cast<Shape>(type);
    require(expected == Shape::kAny || expected == shape);
    if (expected == Shape::kAny) out_.append(kShapeNames[type]);

    const auto line = [this] { list(number(4), [this] { position(); }); };
    // Elasticsearch and OpenSearch read the points of a MULTIPOINT only without brackets.
    if (expected == Shape::kPoint) return position();
    if (shape == Shape::kPoint) return list(1, [this] { position(); });
    if (shape == Shape::kLine) return line();
    if (shape == Shape::kPolygon) return list(number(4), line);
    const Shape member = shape == Shape::kCollection ? Shape::kAny : static_cast<Shape>(type - 3);
    list(number(4), [&] { write(member, depth + 1); });
  }

 private:
  static void require(bool holds) {
    if (!holds) fail(ErrorKind::kCorrupt, "no geometry");
  }

  std::uint64_t number(std::size_t width) { return is_big_endian_ ? in_.uint_be(width) : in_.uint_le(width); }

  void position() {
    for (const bool is_first : {true, false}) {
      const auto coordinate = std::bit_cast<double>(number(8));
      require(std::isfinite(coordinate));
      if (!is_first) out_.push_back(' ');
      out_.commit(write_double(out_.reserve(kScalarTextRoom), coordinate));
    }
  }

  // Every item takes bytes, so a false count ends with the input.
  template <typename WriteItem>
  void list(std::uint64_t count, const WriteItem& write_item) {
    if (count == 0) return out_.append("EMPTY");
    for (std::uint64_t i = 0; i < count; ++i) {
      out_.append(i == 0 ? "(" : ", ");
      write_item();
    }
    out_.push_back(')');
  }

  Buffer& out_;
  ByteReader& in_;
  bool is_big_endian_ = false;
};

}  // namespace

bool append_well_known_text(Buffer& out, Bytes geometry) {
  try {
    ByteReader in(geometry);
    in.skip(4);
    ShapeWriter(out, in).write(Shape::kAny, 0);
    return in.at_end();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace rowtap
