#include "inspect/mysqlbinlog/event_text.h"

#include <array>

#include "base/hex.h"
#include "base/words.h"
#include "binlog/control_events.h"
#include "charset/charset.h"
#include "charset/collation_name.h"
#include "inspect/mysqlbinlog/text.h"
#include "schema/statement.h"
#include "value/decimal.h"

namespace rowtap::mysqlbinlog {
namespace {

std::string_view up_to_nul(std::string_view text) { return text.substr(0, text.find('\0')); }

std::string xa_id_of(const Event& event) {
  const XaId id = parse_xa_prepare(event).id;
  return xa_key(id.gtrid, id.bqual, id.format_id);
}

void put_gtid_set(Buffer& out, const GtidSet& gtids) {
  const std::string text = gtids.empty() ? "[empty]" : gtids.to_string();
  std::string_view separator = "# ";
  for (const std::string_view part : split_at(',', text)) put(out, std::exchange(separator, ",\n# "), part);
  out.push_back('\n');
}

void put_payload_sizes(Buffer& out, ByteReader body) {
  enum Field { kEndOfFields = 0, kPackedSize = 1, kAlgorithm = 2, kUnpackedSize = 3 };
  std::array<std::uint64_t, 4> values{};
  while (const std::uint64_t field = body.length_encoded()) {
    ByteReader value(body.take(body.length_encoded()));
    if (field < values.size()) values[field] = value.length_encoded();
  }
  const bool is_packed = values[kAlgorithm] == 0;
  put(out, "\tTransaction_Payload\t\tpayload_size=", values[kPackedSize],
      "\tcompression_type=", is_packed ? "ZSTD" : "NONE");
  if (is_packed) put(out, "\tuncompressed_size=", values[kUnpackedSize]);
  out.append("\n# Start of compressed events.\n");
}

void put_string_variable(Buffer& out, std::string_view bytes, std::uint32_t collation, Flavor flavor) {
  const std::string name = collation_name(collation, flavor);
  // A server that runs the script stops at this.
  if (name.empty()) return out.append("???");
  put(out, '_', Charset::of_collation(collation, flavor)->name(), bytes.empty() ? " \"\"" : " 0x");
  out.commit(write_hex(out.reserve(2 * bytes.size()), bytes, kCapitalHexDigits));
  put(out, " COLLATE `", name, '`');
}

// Its type, collation and counted bytes; then, from MySQL 5.5 on, whether it is unsigned.
void put_variable_value(Buffer& out, ByteReader body, Flavor flavor) {
  enum Type { kString = 0, kReal = 1, kInteger = 2, kDecimal = 4 };
  const unsigned type = body.u8();
  const std::uint32_t collation = body.u32();
  ByteReader value(body.take(body.u32()));
  switch (type) {
    case kString:
      return put_string_variable(out, as_text(value.rest()), collation, flavor);
    case kReal:
      // MySQL's program rounds, and so a replay does.
      return put_general(out, value.read<double>(), flavor == Flavor::kMySql ? 14 : 17);
    case kInteger:
      return !body.at_end() && (body.u8() & 1) != 0 ? put(out, value.u64()) : put(out, value.read<std::int64_t>());
    case kDecimal: {
      const unsigned precision = value.u8();
      const DecimalLayout layout(precision, value.u8());
      return out.commit(layout.write_text(out.reserve(DecimalLayout::kTextRoom), value.take(layout.size())));
    }
    default:
      fail(ErrorKind::kCorrupt, "a user variable has the unknown type {}", type);
  }
}

}  // namespace

bool put_description(Buffer& out, const Event& event, const Format& format) {
  using enum EventType;
  ByteReader body(event.body);
  switch (event.type) {
    case kXid:
      put(out, "\tXid = ", parse_xid(event), '\n');
      break;
    case kXaPrepare:
      put(out, "\tXA PREPARE ", xa_id_of(event), '\n');
      break;
    case kStop:
      out.append("\tStop\n");
      break;
    case kRotate: {
      const std::uint64_t offset = body.u64();
      put(out, "\tRotate to ", as_text(body.rest()), "  pos: ", offset, '\n');
      break;
    }
    case kIntvar:
      out.append("\tIntvar\n");
      break;
    case kRand:
      out.append("\tRand\n");
      break;
    case kUserVar:
      out.append("\tUser_var\n");
      break;
    case kPreviousGtids:
    case kGtidList:
      out.append(event.type == kGtidList ? "\tGtid list\n" : "\tPrevious-GTIDs\n");
      break;
    case kBeginLoadQuery:
    case kAppendBlock: {
      const std::uint32_t file_id = body.u32();
      put(out, event.type == kAppendBlock ? "\n#Append_block" : "\n#Begin_load_query", ": file_id: ", file_id,
          "  block_len: ", body.remaining(), '\n');
      break;
    }
    case kDeleteFile:
      put(out, "\n#Delete_file: file_id=", body.u32(), '\n');
      break;
    case kIncident:
      put(out, "\n# Incident: ", body.u16() == 0 ? "NOTHING" : "LOST_EVENTS", '\n');
      break;
    case kTransactionPayload:
      put_payload_sizes(out, body);
      break;
    case kViewChange:
      put(out, "View_change_log_event: view_id=", up_to_nul(body.text(40)), '\n');
      break;
    case kTransactionContext: {
      ByteReader post_header(body.take(format.post_header_size(event.type)));
      const std::string_view uuid = body.text(post_header.u8());
      put(out, "Transaction_context: server_uuid=", uuid, "\tthread_id=", post_header.u32(), '\n');
      break;
    }
    case kBinlogCheckpoint:
      put(out, "\tBinlog checkpoint ", printable(body.text(body.u32())), '\n');
      break;
    default:
      if (event.type != kIgnorable && !event.has(Event::kIgnorable)) return false;
      out.append("\tIgnorable\n# Unrecognized ignorable event\n");
  }
  return true;
}

void put_effect(Buffer& out, const Event& event, const Format& format) {
  using enum EventType;
  ByteReader body(event.body);
  switch (event.type) {
    case kXid:
      return put(out, "COMMIT", kEnd);
    case kXaPrepare:
      if (parse_xa_prepare(event).one_phase) return put(out, "XA COMMIT ", xa_id_of(event), " ONE PHASE\n", kEnd);
      return put(out, "XA PREPARE ", xa_id_of(event), '\n', kEnd);
    case kIntvar: {
      const unsigned kind = body.u8();
      if (kind != 1 && kind != 2) fail(ErrorKind::kCorrupt, "the event sets the unknown counter {}", kind);
      return put(out, kind == 1 ? "SET LAST_INSERT_ID=" : "SET INSERT_ID=", body.read<std::int64_t>(), kEnd);
    }
    case kRand:
      put(out, "SET @@RAND_SEED1=", body.read<std::int64_t>());
      return put(out, ", @@RAND_SEED2=", body.read<std::int64_t>(), kEnd);
    case kUserVar: {
      put(out, "SET @", quoted_name(body.text(body.u32())), ":=");
      if (body.u8() != 0) return put(out, "NULL", kEnd);
      put_variable_value(out, body, format.server.flavor);
      return out.append(kEnd);
    }
    case kPreviousGtids:
    case kGtidList:
      return put_gtid_set(out, parse_previous_gtids(event));
    case kIncident:
      return out.append("RELOAD DATABASE; # Shall generate syntax error\n");
    default:
      return;
  }
}

}  // namespace rowtap::mysqlbinlog
