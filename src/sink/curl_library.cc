#include "sink/curl_library.h"

#include <dlfcn.h>

#include "base/fail.h"

namespace rowtap {
namespace {

[[noreturn]] void fail_loading() {
  fail(ErrorKind::kUnsupported, "an HTTP sink needs libcurl: {}; install it (on Debian, libcurl4)", ::dlerror());
}

template <typename Function>
void look_up(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(::dlsym(library, name));
  if (function == nullptr) fail_loading();
}

CurlLibrary load_curl() {
  void* const library = ::dlopen("libcurl.so.4", RTLD_NOW);
  if (library == nullptr) fail_loading();
  CurlLibrary curl{};
  look_up(library, "curl_easy_cleanup", curl.easy_cleanup);
  look_up(library, "curl_easy_getinfo", curl.easy_getinfo);
  look_up(library, "curl_easy_init", curl.easy_init);
  look_up(library, "curl_easy_perform", curl.easy_perform);
  look_up(library, "curl_easy_setopt", curl.easy_setopt);
  look_up(library, "curl_easy_strerror", curl.easy_strerror);
  look_up(library, "curl_free", curl.free);
  look_up(library, "curl_slist_append", curl.slist_append);
  look_up(library, "curl_slist_free_all", curl.slist_free_all);
  look_up(library, "curl_url", curl.url);
  look_up(library, "curl_url_cleanup", curl.url_cleanup);
  look_up(library, "curl_url_get", curl.url_get);
  look_up(library, "curl_url_set", curl.url_set);

  decltype(&::curl_global_init) global_init = nullptr;
  look_up(library, "curl_global_init", global_init);
  if (const CURLcode result = global_init(CURL_GLOBAL_DEFAULT); result != CURLE_OK) {
    fail(ErrorKind::kIo, "can't start libcurl: {}", curl.easy_strerror(result));
  }
  return curl;
}

}  // namespace

const CurlLibrary& libcurl() {
  static const CurlLibrary library = load_curl();
  return library;
}

}  // namespace rowtap
