#include "sink/curl_library.h"

#include "base/fail.h"
#include "sink/shared_library.h"

namespace rowtap {
namespace {

CurlLibrary load_curl() {
  const SharedLibrary library("libcurl.so.4", "an HTTP sink needs libcurl", "libcurl4");
  CurlLibrary curl{};
  library.look_up("curl_easy_cleanup", curl.easy_cleanup);
  library.look_up("curl_easy_getinfo", curl.easy_getinfo);
  library.look_up("curl_easy_init", curl.easy_init);
  library.look_up("curl_easy_perform", curl.easy_perform);
  library.look_up("curl_easy_setopt", curl.easy_setopt);
  library.look_up("curl_easy_strerror", curl.easy_strerror);
  library.look_up("curl_free", curl.free);
  library.look_up("curl_slist_append", curl.slist_append);
  library.look_up("curl_slist_free_all", curl.slist_free_all);
  library.look_up("curl_url", curl.url);
  library.look_up("curl_url_cleanup", curl.url_cleanup);
  library.look_up("curl_url_get", curl.url_get);
  library.look_up("curl_url_set", curl.url_set);

  decltype(&::curl_global_init) global_init = nullptr;
  library.look_up("curl_global_init", global_init);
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
