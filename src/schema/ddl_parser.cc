#include "schema/ddl_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "charset/charset.h"
#include "rowtap/error.h"
#include "schema/element_parser.h"
#include "schema/table_parser.h"
#include "schema/type_parser.h"

namespace rowtap {
namespace {

using Kind = TableDefinition::Kind;

constexpr Choices kSilentObjects =
    "USER|ROLE|SERVER|TABLESPACE|UNDO TABLESPACE|LOGFILE GROUP|INSTANCE|RESOURCE GROUP|SPATIAL REFERENCE SYSTEM";
constexpr Choices kRoutines = "PROCEDURE|FUNCTION|EVENT|PACKAGE BODY|PACKAGE|LIBRARY";
constexpr Choices kShapingObjects = "TABLE|TABLES|INDEX|DATABASE|SCHEMA|VIEW|SEQUENCE|TRIGGER";

// Whether the changes take the database's character set.
bool asks_for_default(const TableChanges& changes) { return changes.charset == "" || changes.convert_to == ""; }

class DdlParser {
 public:
  DdlParser(TokenCursor& in, bool rendered, Statement& statement)
      : in_(in), rendered_(rendered), statement_(statement) {}

  void parse() {
    statement_.kind = StatementKind::kDdl;
    if (in_.accept("TRUNCATE")) return truncate();
    verb_ = in_.at("CREATE") ? Verb::kCreate : in_.at("ALTER") ? Verb::kAlter : Verb::kDrop;
    const bool renames = in_.at("RENAME");
    in_.take();
    parse_modifiers();
    // No server takes TEMPORARY anywhere else, and there it must not hide a change to a real table.
    mode_.temporary = mode_.temporary && !renames && verb_ != Verb::kAlter && in_.at("TABLE|TABLES|SEQUENCE");
    if (in_.at("TABLE")) secret_places_ = SecretPlaces::kTableOptions;
    if (in_.at(kRoutines) || in_.at("TRIGGER")) secret_places_ = SecretPlaces::kBody;
    if (in_.at(kSilentObjects)) {
      statement_.kind = StatementKind::kSilent;
    } else if (in_.accept(kRoutines)) {
      parse_condition();
      add_subject({in_.table_name().database, {}});
    } else if (in_.accept("DATABASE|SCHEMA")) {
      database();
    } else if (in_.accept("TRIGGER")) {
      trigger();
    } else if (in_.accept("INDEX")) {
      index();
    } else {
      const Kind kind = in_.at("VIEW") ? Kind::kView : in_.at("SEQUENCE") ? Kind::kSequence : Kind::kTable;
      in_.take();
      parse_condition();
      renames ? rename() : relation(kind);
    }
    if (mode_.temporary) hide();
  }

  [[nodiscard]] SecretPlaces secret_places() const noexcept { return secret_places_; }

 private:
  enum class Verb : std::uint8_t { kCreate, kAlter, kDrop };

  // Reads up to the word that names the kind of object.
  void parse_modifiers() {
    while (!in_.at(kShapingObjects) && !in_.at(kRoutines) && !in_.at(kSilentObjects)) {
      if (in_.accept("OR REPLACE")) {
        mode_.or_replace = true;
      } else if (in_.accept("TEMPORARY")) {
        mode_.temporary = true;
      } else if (in_.accept("DEFINER =")) {
        skip_account();
      } else if (in_.accept("UNIQUE")) {
        key_kind_ = Key::Kind::kUnique;
      } else if (in_.accept("FULLTEXT")) {
        key_kind_ = Key::Kind::kFullText;
      } else if (in_.accept("SPATIAL|VECTOR")) {
        key_kind_ = Key::Kind::kSpatial;
      } else if (in_.accept("ALGORITHM =|SQL SECURITY")) {
        in_.take();
      } else if (!in_.accept("ONLINE|OFFLINE|IGNORE|AGGREGATE|JSON|RELATIONAL|DUALITY")) {
        if (in_.peek().kind != Token::Kind::kWord) in_.reject();
        strange_modifier_ = in_.position();
        in_.take();
      }
    }
  }

  void skip_account() {
    in_.take();
    in_.accept("( )");
    if (!in_.accept("@")) return;
    // A bare host comes in pieces: 10.0.0.1, db-1.example.
    in_.take();
    while (in_.peek().kind != Token::Kind::kWord && !in_.at_end()) in_.take();
  }

  void parse_condition() {
    mode_.if_not_exists = in_.accept("IF NOT EXISTS");
    if_exists_ = in_.accept("IF EXISTS");
  }

  void add_subject(ObjectName name, bool dropped = false) {
    statement_.subjects.push_back({std::move(name), std::nullopt, dropped});
  }

  void set_edit(SchemaEdit::Action action) {
    statement_.edit = std::make_shared<const SchemaEdit>(SchemaEdit{in_.context(), std::move(action)});
  }

  void mark_as_possibly_temporary() {
    if (in_.context().thread_specific) statement_.temporary_scope = in_.context().thread_id;
  }

  void hide() {
    statement_.kind = StatementKind::kSilent;
    statement_.fills_table = false;
    statement_.touches.clear();
  }

  // Runs `parse`; if that fails, the statement makes unknown each table that it may touch.
  template <typename Parse>
  void guard(const Parse& parse) {
    const std::size_t start = in_.position();
    try {
      if (strange_modifier_) {
        in_.rewind(*strange_modifier_);
        in_.reject();
      }
      parse();
    } catch (const Error& error) {
      in_.rewind(start);
      give_up(fmt::format("a statement on it was not understood: {}", error.what()));
    }
  }

  void give_up(std::string reason) {
    std::vector<ObjectName> names{statement_.subjects.front().name};
    const bool names_several = verb_ == Verb::kDrop && !is_index_;
    for (; !in_.is_exhausted(); in_.take()) {
      const std::size_t place = in_.position();
      const bool is_target = names_several
                                 ? in_.accept(",|TO")
                                 : verb_ == Verb::kAlter && !in_.at("RENAME COLUMN|RENAME INDEX|RENAME KEY") &&
                                       in_.accept("RENAME TO|RENAME AS|RENAME =|RENAME|TABLE");
      try {
        if (is_target) names.push_back(in_.table_name());
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no name follows, so there is none to doubt.
      }
      in_.rewind(place);
    }
    statement_.reads.clear();
    statement_.touches = mode_.if_not_exists ? std::vector<ObjectName>() : names;
    set_edit(Obscure{std::move(names), mode_, std::move(reason)});
  }

  void truncate() {
    statement_.kind = StatementKind::kTruncate;
    in_.accept("TABLE");
    add_subject(in_.table_name());
    mark_as_possibly_temporary();
  }

  void trigger() {
    parse_condition();
    const ObjectName trigger = in_.table_name();
    if (verb_ != Verb::kCreate) return add_subject({trigger.database, {}});
    while (!in_.accept("ON")) in_.take();
    // A trigger lives in its table's database, so either name may give it.
    const bool qualified = in_.at(".", 1);
    ObjectName table = in_.table_name();
    if (!qualified) table.database = trigger.database;
    add_subject(std::move(table));
  }

  void database() {
    parse_condition();
    const bool unnamed = verb_ == Verb::kAlter && in_.at("DEFAULT|CHARACTER|CHAR|CHARSET|COLLATE|READ") &&
                         !in_.at("CHARSET DEFAULT CHARACTER|CHARSET CHARACTER|CHARSET CHARSET|CHARSET COLLATE");
    const bool has_value = in_.at("=", 1) || in_.peek(1).kind == Token::Kind::kString;
    const std::string name = unnamed || has_value ? in_.default_database() : in_.database_name();
    add_subject({name, {}}, verb_ == Verb::kDrop || mode_.or_replace);
    const bool creates = verb_ == Verb::kCreate && !mode_.if_not_exists;
    if (verb_ == Verb::kDrop || creates) statement_.emptied_databases.push_back(name);

    const std::optional<std::string> charset = parse_database_options();
    if (verb_ == Verb::kAlter && !charset) return;
    (mode_.if_not_exists ? statement_.reads : statement_.touches).push_back({name, {}});
    if (verb_ == Verb::kDrop) {
      set_edit(DropDatabase{name});
    } else if (verb_ == Verb::kAlter) {
      set_edit(AlterDatabase{name, charset.value_or("")});
    } else {
      set_edit(CreateDatabase{name, mode_, charset.value_or(server_charset())});
    }
  }

  [[nodiscard]] std::string server_charset() const {
    const Charset* charset = in_.context().server_charset;
    return charset == nullptr ? std::string() : std::string(charset->name());
  }

  // Nothing if they name no character set, and an empty name if it can't be told.
  std::optional<std::string> parse_database_options() {
    std::optional<std::string> charset;
    try {
      while (!in_.at_end()) {
        if (!parse_default_charset(in_, charset)) in_.skip();
      }
    } catch (const Error&) {
      return "";
    }
    return charset == "" ? server_charset() : charset;
  }

  void index() {
    is_index_ = true;
    parse_condition();
    KeySpec key{.key = {.name = in_.name(), .kind = key_kind_}, .or_replace = mode_.or_replace};
    key.if_not_exists = std::exchange(mode_.if_not_exists, false);
    for (; !in_.accept("ON"); in_.take()) key.using_hash |= in_.at("HASH");
    AlterTable alter{.name = in_.table_name()};
    add_subject(alter.name);
    guard([&] {
      if (verb_ == Verb::kDrop) {
        alter.changes.removals.push_back({Removal::Kind::kKey, key.key.name, if_exists_});
      } else {
        parse_key_body(in_, key);
        alter.changes.keys.push_back(std::move(key));
      }
      finish(std::move(alter));
    });
  }

  void relation(Kind kind) {
    const ObjectName name = in_.table_name();
    add_subject(name, kind == Kind::kTable && (verb_ == Verb::kDrop || mode_.or_replace));
    if (verb_ == Verb::kDrop) {
      guard([&] { drop(kind); });
    } else if (verb_ == Verb::kCreate) {
      guard([&] { create({.name = name, .mode = mode_, .kind = kind}); });
    } else if (kind == Kind::kTable) {
      guard([&] {
        AlterTable alter{.name = name, .if_exists = if_exists_};
        parse_alter_table_body(in_, alter);
        finish(std::move(alter));
      });
    }
  }

  void create(CreateTable create) {
    create.changes.rendered = rendered_;
    const std::size_t start = in_.position();
    if (create.kind == Kind::kTable) {
      statement_.fills_table = holds_query();
      in_.rewind(start);
      if (!parse_create_table_body(in_, create)) {
        statement_.fills_table = true;
        return give_up("CREATE TABLE … SELECT was logged as a statement, which does not tell the columns");
      }
      statement_.fills_table = false;
      statement_.reads.push_back(create.like.value_or(ObjectName{create.name.database, {}}));
    }
    (mode_.if_not_exists ? statement_.reads : statement_.touches).push_back(create.name);
    set_edit(std::move(create));
  }

  // For a definition that turns out not to be understood.
  bool holds_query() {
    for (; !in_.is_exhausted(); in_.take()) {
      if (in_.at("SELECT")) return true;
    }
    return false;
  }

  void finish(AlterTable alter) {
    mark_as_possibly_temporary();
    statement_.subjects.front().renamed_to = alter.rename_to;
    statement_.reads.push_back(alter.name);
    if (asks_for_default(alter.changes)) {
      statement_.reads.push_back({default_charset_source(alter, in_.context()), {}});
    }
    statement_.touches.push_back(alter.name);
    for (const auto& other : {alter.rename_to, alter.split_off, alter.absorbed}) {
      if (other) statement_.touches.push_back(*other);
    }
    set_edit(std::move(alter));
  }

  void drop(Kind kind) {
    while (in_.accept(",")) add_subject(in_.table_name(), kind == Kind::kTable);
    skip_lock_wait(in_);
    in_.accept("RESTRICT|CASCADE");
    in_.expect_end();
    for (const Subject& subject : statement_.subjects) statement_.touches.push_back(subject.name);
    set_edit(DropTables{statement_.touches, kind, mode_.temporary, if_exists_});
  }

  void rename() {
    add_subject(in_.table_name());
    if (in_.server().is_mariadb()) statement_.temporary_scope = in_.context().thread_id;
    guard([&] {
      RenameTables rename{.if_exists = if_exists_};
      while (true) {
        Subject& subject = statement_.subjects.back();
        skip_lock_wait(in_);
        in_.expect("TO");
        const ObjectName to = in_.table_name();
        subject.renamed_to = to;
        rename.pairs.push_back({subject.name, to});
        // What an earlier pair has put under a name is not an earlier definition.
        std::vector<ObjectName>& touches = statement_.touches;
        if (std::ranges::find(touches, subject.name) == touches.end()) statement_.reads.push_back(subject.name);
        touches.insert(touches.end(), {subject.name, to});
        if (!in_.accept(",")) break;
        add_subject(in_.table_name());
      }
      in_.expect_end();
      set_edit(std::move(rename));
    });
  }

  TokenCursor& in_;
  bool rendered_;
  Statement& statement_;
  // RENAME counts as kDrop: both name a list of tables.
  Verb verb_ = Verb::kCreate;
  CreateMode mode_;
  SecretPlaces secret_places_ = SecretPlaces::kNone;
  bool if_exists_ = false;
  bool is_index_ = false;
  Key::Kind key_kind_ = Key::Kind::kPlain;
  std::optional<std::size_t> strange_modifier_;
};

}  // namespace

SecretPlaces parse_ddl(TokenCursor& in, bool rendered, Statement& statement) {
  DdlParser parser(in, rendered, statement);
  parser.parse();
  return parser.secret_places();
}

}  // namespace rowtap
