#include "rowtap/server_address.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "rowtap/error.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

// `user password endpoint...`, or the error's message.
std::string summary(std::string_view url, const std::string& option_file = {}) {
  try {
    const ServerAddress address = ServerAddress::parse(url, option_file);
    std::string text = address.user + " " + address.password.value_or("(none)");
    for (const Endpoint& endpoint : address.endpoints) text += " " + endpoint.to_string();
    return text;
  } catch (const Error& error) {
    return std::string("error: ") + error.what();
  }
}

TEST(SourceUrl, ReadsCredentialsAndEndpoints) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"mysql://u:p@db", "u p db:3306"},
      {" MariaDB://u@db_1:3307/\n", "u (none) db_1:3307"},
      {"mysql://u:@a:1,b, [::1]:3,[fe80::1%25eth0]", "u  a:1 b:3306 [::1]:3 [fe80::1%eth0]:3306"},
      {"mysql://u%40x:p%3f%25%C3%A9+@db", "u@x p?%é+ db:3306"},
      {"mysql://u@x:a@b:c/d#e?f,g@db/?timeout=1", "u@x a@b:c/d#e?f,g db:3306"},
      {"mysql://u@localhost", "u (none) localhost:3306"},
      {"mysql://u@localhost:3306?socket=/run/my%20sql", "u (none) /run/my sql"},
      {"mysql://u:p@/?socket=/s", "u p /s"},
  };
  for (const auto& [url, expected] : kCases) EXPECT_EQ(summary(url), expected);
}

TEST(SourceUrl, ReadsOptions) {
  const auto with = [](const std::string& options) { return ServerAddress::parse("mysql://u@db?" + options); };
  EXPECT_EQ(with("").ssl_mode, SslMode::kPreferred);
  EXPECT_EQ(with("ssl-mode=DISABLED").ssl_mode, SslMode::kDisabled);
  EXPECT_EQ(with("SSL_MODE=Verify_Identity").ssl_mode, SslMode::kVerifyIdentity);
  EXPECT_EQ(with("ssl-ca=a&ssl-mode=required").ssl_mode, SslMode::kRequired);
  const ServerAddress address = with("ssl-ca=a&ssl-cert=b&ssl-key=c%40&timeout=1m30s&");
  EXPECT_EQ(address.ssl_mode, SslMode::kVerifyCa);
  EXPECT_THAT((std::vector{address.ssl_ca, address.ssl_cert, address.ssl_key}), ElementsAre("a", "b", "c@"));
  EXPECT_EQ(address.timeout, 90s);
}

TEST(SourceUrl, SaysWhatIsWrong) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"", "must start with mysql://"},
      {"jdbc:mysql://u@db", "must start with mysql://"},
      {"mysql://db", "names no user"},
      {"mysql://u:p@", "names no host"},
      {"mysql://u@db:0", "port must be"},
      {"mysql://u@db:", "port must be"},
      {"mysql://u@db:65536", "port must be"},
      {"mysql://u@a,,b", "host is missing"},
      {"mysql://u@::1", "in brackets"},
      {"mysql://u@[::1", "in brackets"},
      {"mysql://u@[", "in brackets"},
      {"mysql://u@db/shop", "--include"},
      {"mysql://u:100%@db", "write % as %25"},
      {"mysql://u:a%00b@db", "zero byte"},
      {"mysql://u:p@db?ssl-ca=/home/a@b", "@ in an option as %40"},
      {"mysql://u@db?timeout=1&sslmode=required", "option 2 is unknown; did you mean ssl-mode?"},
      {"mysql://u@db?connect_timeout=1", "did you mean timeout?"},
      {"mysql://db?password=p", "go before the host"},
      {"mysql://u@db?ssl-mode", "ssl-mode has no value"},
      {"mysql://u@db?ssl-mode=on", "verify-ca or verify-identity"},
      {"mysql://u@db?timeout=0", "timeout must be"},
      {"mysql://u@db?socket=/s", "both a host and a socket"},
  };
  for (const auto& [url, phrase] : kCases) EXPECT_THAT(summary(url), HasSubstr(phrase)) << url;
}

RC_GTEST_PROP(SourceUrl, NoMessageRepeatsAnyOfTheUrl, ()) {
  const std::vector<std::string> pieces{"QZ", "QZ", "@", ":", "/", "?", "&",        "=",         "%",      "#",
                                        ",",  "[",  "]", " ", "1", "a", "timeout=", "ssl-mode=", "socket="};
  for (int round = 0; round < 50; ++round) {
    std::string url = *rc::gen::element<std::string>("mysql://u:", "mysql://u:p@db?", "mysql:/u:", "");
    for (int count = *rc::gen::inRange(0, 10); count > 0; --count) url += *rc::gen::elementOf(pieces);
    const std::string result = summary(url);
    RC_ASSERT(!result.starts_with("error: ") || result.find_first_of("QZ") == std::string::npos);
  }
}

class OptionFile : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(::mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string write(std::string_view text, const std::string& name = "my.cnf") {
    const std::filesystem::path path = std::filesystem::path(folder_) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << text;
    return path.string();
  }

 private:
  std::string folder_ = testing::TempDir() + "rowtap-options-XXXXXX";
};

// The values are those that MySQL's my_print_defaults shows.
TEST_F(OptionFile, ReadsValuesAsTheMysqlClientDoes) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"  two words  ", "two words"},
      {"a#b", "a"},
      {"\"a#b\" # comment", "a#b"},
      {"'a\"b;c'", "a\"b;c"},
      {R"("a\"#b")", "a\"#b"},
      {R"(a\sb\tc\\d\xe\)", "a b\tc\\d\\xe\\"},
      {"\"half", "\"half"},
      {"a=b", "a=b"},
      {"", ""},
  };
  for (const auto& [written, value] : kCases) {
    EXPECT_EQ(ServerAddress::parse("", write("[client]\nuser=u\npassword=" + std::string(written) + "\n")).password,
              value);
  }
}

TEST_F(OptionFile, ReadsOnlyItsGroupsAndTheLastWordCounts) {
  const std::string path = write(
      "\xef\xbb\xbf# note\r\n[Client]\r\nuser = u\r\nloose_password = old\r\ndefault-character-set=x\r\n; note\r\n"
      "[rowtap] # ours\r\npassword = new\r\nhost = db\r\nport = 1\r\n[mysqld]\r\nuser = mysql\r\nport = 2");
  EXPECT_EQ(summary("", path), "u new db:1");
  EXPECT_EQ(summary("mysql://v@a,b:7", path), "v new a:1 b:7");
  EXPECT_EQ(summary("mysql://:p@", path), "u p db:1");
  EXPECT_EQ(summary("mysql://?socket=/s", path), "u new /s");
}

TEST_F(OptionFile, ItsSocketServesOnlyLocalhost) {
  const std::string path = write("[client]\nuser=u\npassword\nsocket=/s\n");
  EXPECT_EQ(summary("", path), "u (none) /s");
  EXPECT_EQ(summary("mysql://localhost", path), "u (none) /s");
  EXPECT_EQ(summary("mysql://localhost:1", path), "u (none) localhost:1");
  EXPECT_EQ(summary("mysql://db", path), "u (none) db:3306");
}

TEST_F(OptionFile, FollowsIncludes) {
  write("[client]\nport=1\n[mysqld]\n", "more.cnf");
  write("[client]\nhost=a\n", "conf.d/a.cnf");
  write("[client]\nhost=b\n", "conf.d/b.cnf");
  write("[client]\nhost=c\n", "conf.d/c.cnf.old");
  EXPECT_EQ(summary("", write("[client]\n!include more.cnf\nuser=u\n!includedir conf.d/\n")), "u (none) b:1");
}

TEST_F(OptionFile, ReadsTlsSettings) {
  constexpr std::pair<std::string_view, SslMode> kCases[] = {
      {"ssl_mode = REQUIRED", SslMode::kRequired},
      {"ssl-ca = ca.pem", SslMode::kVerifyCa},
      {"ssl-verify-server-cert", SslMode::kVerifyIdentity},
      {"ssl-verify-server-cert = OFF", SslMode::kPreferred},
      {"skip-ssl", SslMode::kDisabled},
  };
  for (const auto& [line, mode] : kCases) {
    EXPECT_EQ(ServerAddress::parse("", write("[client]\nuser=u\n" + std::string(line))).ssl_mode, mode) << line;
  }
}

TEST_F(OptionFile, SaysWhereItIsWrong) {
  using namespace std::string_view_literals;
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"password=QZ", "my.cnf:1: this line is in no group"},
      {"\n[client QZ", "my.cnf:2: the group's name lacks"},
      {"[client]\nport=QZ", "my.cnf:2: the port must be"},
      {"[client]\nuser", "my.cnf:2: user has no value"},
      {"[client]\nssl-crl=QZ", "my.cnf:2: rowtap can't check"},
      {"[mysql]\nuser=u", "no user is named"},
      {"!QZ", "my.cnf:1: a line that starts with !"},
      {"!include my.cnf", "nest too deep"},
      {"!include gone.cnf", "gone.cnf: can't open it"},
      {"!include .", "Is a directory"},
      {"\xff\xfe[\0c\0"sv, "UTF-16"},
  };
  for (const auto& [text, phrase] : kCases) {
    EXPECT_THAT(summary("", write(text)), testing::AllOf(HasSubstr(phrase), testing::Not(HasSubstr("QZ"))));
  }
}

}  // namespace
}  // namespace rowtap
