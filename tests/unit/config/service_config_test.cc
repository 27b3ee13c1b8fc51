#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "service/config.h"
#include "support/refusal.h"

namespace rowtap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Three lines.
const std::string kHead = "data_dir = 'data'\n[source.shop]\nurl = 'mysql://cdc:hunter2@db1'\n";
// Five lines.
const std::string kPipe = kHead + "[pipe.a]\nsink = 'file:a.jsonl'\n";

class ConfigFile : public testing::Test {
 protected:
  ConfigFile() { std::filesystem::create_directory(home_); }
  ~ConfigFile() override { std::filesystem::remove_all(home_); }

  std::string write(const std::string& toml) {
    std::ofstream(in_home("r.toml")) << toml;
    return in_home("r.toml");
  }
  ServiceConfig read(const std::string& toml) { return read_config(write(toml)); }
  [[nodiscard]] std::string in_home(const std::string& name) const { return home_ / name; }

 private:
  std::filesystem::path home_ = testing::TempDir() + "rowtap-config-" + std::to_string(::getpid());
};

TEST_F(ConfigFile, GivesEachKeyItsPlace) {
  const ServiceConfig config = read(kHead + R"(
    from = 2024-02-29T12:00:00Z
    schema = "then.sql"
    server_id = 4294967295
    relay_keep_for = "2h"
    relay_keep_size = "2MiB"
    relay_max_size = "3MiB"
    [source.other]
    url = "mysql://cdc@db2"
    [log]
    format = "json"
    level = "error"
    [admin]
    token = "t"
    [pipe.a]
    source = "shop"
    from = "earliest"
    schema = "/then.sql"
    include = "shop.*"
    exclude = ["shop.a", "shop.b"]
    unknown_schema = "positional"
    statements = "emit"
    with_sql = true
    dead_letter = "./dead.jsonl"
    sink = "file:out.jsonl")");
  EXPECT_EQ(config.data_dir, in_home("data"));
  EXPECT_TRUE(config.log.json && config.log.level == LogLevel::kError);
  EXPECT_EQ(config.admin, AdminConfig{.token = "t"});
  const SourceConfig& source = config.sources.at(0);
  EXPECT_EQ(source.server.password, "hunter2");
  EXPECT_EQ(source.from, "2024-02-29T12:00:00Z");
  EXPECT_EQ(source.schema_dump, in_home("then.sql"));
  EXPECT_EQ(source.server_id, 4294967295);
  EXPECT_EQ(source.relay.keep_for, std::chrono::hours(2));
  EXPECT_EQ(source.relay.keep_bytes, 2 << 20);
  EXPECT_EQ(source.relay.most_bytes, 3 << 20);
  EXPECT_TRUE(source.with_sql && !config.sources.at(1).with_sql);
  const PipeConfig& pipe = config.pipes.at(0);
  EXPECT_THAT((std::vector{pipe.name, pipe.source, pipe.from, pipe.schema_dump, pipe.dead_letter, pipe.sink->target()}),
              ElementsAre("a", "shop", "earliest", "/then.sql", in_home("dead.jsonl"), "file:" + in_home("out.jsonl")));
  EXPECT_THAT(pipe.include, ElementsAre("shop.*"));
  EXPECT_THAT(pipe.exclude, ElementsAre("shop.a", "shop.b"));
  EXPECT_TRUE(pipe.unknown_schema == UnknownSchema::kPositional && pipe.statements == Statements::kEmit);
  EXPECT_EQ(pipe.transform, nullptr);
}

TEST_F(ConfigFile, ListensOnLoopbackUnlessTold) {
  const std::vector<std::pair<std::string, AdminConfig>> cases = {{"9000", {"127.0.0.1", 9000, false}},
                                                                  {"':9000'", {"127.0.0.1", 9000, false}},
                                                                  {"'[::1]:0'", {"::1", 0, false}},
                                                                  {"'off'", {"", 8780, false}},
                                                                  {"'localhost:80'", {"localhost", 80, false}}};
  for (const auto& [listen, admin] : cases) {
    EXPECT_EQ(read(std::string(kHead).append("[admin]\nlisten = ").append(listen)).admin, admin) << listen;
  }
}

TEST_F(ConfigFile, IsRefusedWithLineKeyAndRemedy) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "r.toml: data_dir is missing"},
      {"data_dir = 'd'", "r.toml: source is missing; add [source.NAME]"},
      {"datadir = 'd'", ":1: datadir: unknown key; did you mean data_dir?"},
      {"[admin]\ndata_dir = 'd'", ":2: admin.data_dir: unknown key here; data_dir belongs at the top"},
      {"data_dir = ''", ":1: data_dir: must be a path"},
      {"data_dir = 'd'\n[sources.x]\nurl = ''", ":2: sources: unknown key; did you mean source?"},
      {"data_dir = 'd'\n[source]\nurl = ''", ":3: source.url: a source needs a name"},
      {"data_dir = 'd'\n[[source]]\nurl = ''", ":2: source: must be a table that begins with [source.NAME]"},
      {"data_dir = 'd'\n[source.x]\nuri = ''", ":3: source.x.uri: unknown key; did you mean url?"},
      {"data_dir = 'd'\n[source.x]\nhost = 'db1'", ":2: source.x: url is missing"},
      {"data_dir = 'd'\n[source.x]\nurl = 'mysql://u:hunter2@h:x'", ":3: source.x.url: the source URL: the port"},
      {"data_dir = 'd'\n[source.x]\ndefaults_file = 'no.cnf'", ":3: source.x.defaults_file: "},
      {kHead + "[pipes.x]\nsink = 'stdout'", ":4: pipes: unknown key; did you mean pipe?"},
      {kHead + "[pipe.x]\nsnk = 'stdout'", ":5: pipe.x.snk: unknown key; did you mean sink?"},
      {kHead + "[pipe.x]\n", ":4: pipe.x: sink is missing"},
      {kHead + "[pipe.x]\n[[pipe.x.table]]\nmatch = 'a'\nsink = 'stdout'",
       ":7: pipe.x.table.sink: unknown key here; sink belongs under [pipe.x]"},
      {kHead + "include = 'a'\n[pipe.a]\nsink = 'stdout'", "include belongs under [pipe.a]"},
      {kHead + "keep_for = '1h'",
       ":4: source.shop.keep_for: unknown key; the nearest valid key here is relay_keep_for"},
      {kHead + "from = 'tomorrow?'", ":4: source.shop.from: takes now, earliest"},
      {kHead + "relay_max_size = '1MB'", ":4: source.shop.relay_max_size: must be at least 1MiB"},
      {kHead + "server_id = 7\n[source.b]\nurl = 'mysql://u@db0,DB1:3306'\nserver_id = 7",
       ":7: source.b.server_id: the source shop has"},
      {kHead + "[source.SHOP]", ":4: source.SHOP: the name differs from shop only in case"},
      {kHead + "[pipe.'../x']", ":4: pipe.../x: a name holds"},
      {kHead + "[admin]\nlisten = 'localhost'", ":5: admin.listen: must be HOST:PORT"},
      {kHead + "[admin]\nlisten = '::1:80'", "in brackets"},
      {kHead + "[admin]\nlisten = 65536", "at most 65535"},
      {kHead + "[admin]\ntoken = \"hunter2\\n\"", ":5: admin.token: must be ASCII"},
      {kHead + "[canal]\nlisten = '0.0.0.0:11111'", ":5: canal.listen: anybody who reaches this address"},
      {kHead + "[canal]\nlisten = '[::]:11111'\nuser = 'u'\npassword = ''", "allow_no_password = true"},
      {kHead + "[canal]\npassword_hash = 'hunter2'", ":5: canal.password_hash: must be the 40 hexadecimal digits"},
      {kHead + "[canal]\npassword = 'hunter2'\npassword_hash = 'x'", "not both"},
      {kHead + "[pipe.a]\nsink = 'canal'\ntime_zone = 'Asia/Peking'", ":6: pipe.a.time_zone: must be UTC, local"},
      {kHead + "[pipe.a]\nsink = 'canal'\ntime_zone = '/etc/localtime'", ":6: pipe.a.time_zone: must be"},
      {kHead + "[pipe.a]\nsink = 'canal'\nfilter = 'a,*'", ":6: pipe.a.filter: pattern 2 of the filter"},
      {kPipe + "inculde = 'a'", ":6: pipe.a.inculde: unknown key; did you mean include?"},
      {kPipe + "exclude = ['a.b.c']", ":6: pipe.a.exclude: 'a.b.c' is not a table pattern"},
      {kPipe + "source = 'shp'", ":6: pipe.a.source: no [source.NAME] has this name; did you mean shop?"},
      {kPipe + "[source.b]\nurl = 'mysql://u@h'", ":4: pipe.a: source is missing; with several sources"},
      {kPipe + "[pipe.A]", "only in case"},
      {kPipe + "[pipe.b]\nsink = 'file:./a.jsonl'", "a.jsonl is already the sink of the pipe a"},
      {kPipe + "dead_letter = 'x/../a.jsonl'", ":6: pipe.a.dead_letter: "},
      {kPipe + "dead_letter = 'r.toml'", "is already the configuration file"},
      {kPipe + "dead_letter = 'data/state.db'", "lies in the data directory"},
      {kPipe + "dead_letter = 'a.jsonl.000001'", "keeps for rotated files"},
      {kHead + "[pipe.a]\nsink = 'http://me:1/hunter2@host/'", "/ is %2F"},
      {kHead + "[pipe.a]\nsink = 'redis://localhost'\n[pipe.b]\nsink = 'redis://127.0.0.1:6379/0'\n"
               "checkpoint_key = 'rowtap:checkpoint:a'",
       "already the checkpoint of the pipe a"},
  };
  for (const auto& c : cases) {
    const std::string refusal = refusal_of([&] { read(c.first); });
    EXPECT_THAT(refusal, HasSubstr(c.second)) << c.first;
    EXPECT_THAT(refusal, Not(HasSubstr("hunter2")));
  }
}

TEST_F(ConfigFile, TellsItsDataDirectoryWithoutOtherVariables) {
  EXPECT_EQ(read_data_dir(write("data_dir = 'd/'\n[source.a]\nurl = '${ROWTAP_UNSET}'")), in_home("d"));
}

TEST_F(ConfigFile, HasDigestsThatChangeWithWhatMatters) {
  const ServiceConfig plain = read(kPipe);
  const ServiceConfig filtered = read(kPipe + "include = 'a'");
  EXPECT_EQ(plain.pipes[0].digest, read("# note\n" + kPipe).pipes[0].digest);
  EXPECT_NE(plain.pipes[0].digest, filtered.pipes[0].digest);
  EXPECT_EQ(plain.sources[0].digest, filtered.sources[0].digest);
  EXPECT_NE(plain.sources[0].digest, read(kPipe + "with_sql = true").sources[0].digest);
}

TEST(OnePipe, TakesFlagsAsTheyAre) {
  OnePipeFlags flags{
      .sink = "file:/out/${A}", .data_dir = "/d", .from = "earliest", .include = {"a.b"}, .admin_listen = "off"};
  const ServiceConfig config = config_for_one_pipe(flags);
  EXPECT_EQ(config.sources.at(0).from, "earliest");
  EXPECT_EQ(config.pipes.at(0).sink->target(), "file:/out/${A}");
  EXPECT_THAT(config.pipes.at(0).include, ElementsAre("a.b"));
  EXPECT_EQ(config.admin.host, "");

  const auto refusal = [&] { return refusal_of([&] { config_for_one_pipe(flags); }); };
  flags.sink = "ftp://x";
  EXPECT_THAT(refusal(), testing::StartsWith("--sink: "));
  flags.exclude = {"."};
  EXPECT_THAT(refusal(), testing::StartsWith("--exclude: "));
  flags.admin_listen = "x";
  EXPECT_THAT(refusal(), testing::StartsWith("--admin-listen: "));
  flags.data_dir.clear();
  EXPECT_THAT(refusal(), testing::StartsWith("--data-dir is missing"));
}

}  // namespace
}  // namespace rowtap
