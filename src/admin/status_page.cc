#include "admin/status_page.h"

#include <algorithm>
#include <string_view>

#include "admin/log.h"
#include "admin/overview.h"
#include "admin/routes.h"

namespace rowtap {
namespace {

using namespace std::string_view_literals;

struct PageFile {
  std::string_view path;
  std::string_view content_type;
  std::string_view text;
};
constexpr PageFile kFiles[] = {
#include "page_files.inc"  // From cmake/status_page.cmake.
};

// Should a name ever be taken for markup, it still can't run, load or send anything.
constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

HttpReply page_reply(std::string_view content_type, std::string body) {
  return {200,
          std::string(content_type),
          std::move(body),
          {{"Content-Security-Policy", kPolicy},
           {"X-Content-Type-Options", "nosniff"},
           {"Referrer-Policy", "no-referrer"},
           {"Cache-Control", "no-store"}}};
}

}  // namespace

StatusPage::StatusPage(ServiceControl& service, bool takes_commands)
    : service_(&service), takes_commands_(takes_commands), thread_([this] { keep_history(); }) {}

StatusPage::~StatusPage() { stop_.raise(); }

std::optional<HttpReply> StatusPage::answer(const HttpRequest& request) {
  if (request.path == "/api/overview") return overview();
  const PageFile* file = std::ranges::find(kFiles, std::string_view(request.path), &PageFile::path);
  if (file == std::end(kFiles)) return std::nullopt;
  return page_reply(file->content_type, std::string(file->text));
}

HttpReply StatusPage::overview() {
  try {
    ServiceStatus status = service_->status();
    const std::scoped_lock lock(mutex_);
    return page_reply("application/json", overview_json(std::move(status), history_, takes_commands_));
  } catch (const std::exception& error) {
    return error_reply(500, error.what());
  }
}

void StatusPage::keep_history() {
  for (;;) {
    try {
      stop_.sleep(std::chrono::seconds(History::kIntervalSeconds));
      const ServiceStatus status = service_->status();
      const std::scoped_lock lock(mutex_);
      history_.record(status);
    } catch (const Stopped&) {
      return;
    } catch (const std::exception& error) {
      log(LogLevel::kWarning, {}, {}, std::string("the status page's charts lack a sample: ") + error.what());
    }
  }
}

}  // namespace rowtap
