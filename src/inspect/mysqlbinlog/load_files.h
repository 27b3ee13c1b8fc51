#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/buffer.h"
#include "binlog/event.h"
#include "inspect/mysqlbinlog/output.h"

namespace rowtap::mysqlbinlog {

// The files of LOAD DATA statements, which the log holds in blocks. They are left on disk for the script to read.
class LoadFiles {
 public:
  // An empty `directory` is $TMPDIR, or else /tmp.
  explicit LoadFiles(std::string directory);

  // Takes a begin-load or append-block event. False if the file's beginning was not seen. Throws ErrorKind::kIo.
  bool add_block(const Event& event);

  // The statement of an execute-load event, reading the local file, and that file's id.
  struct Load {
    std::string sql;
    std::uint32_t file_id = 0;
  };
  // Nothing if the file's beginning was not seen.
  std::optional<Load> finish(const Event& event, std::string_view sql);

 private:
  struct OpenFile {
    std::string path;
    Output output;
  };

  [[nodiscard]] std::string claim_path(std::uint32_t file_id) const;

  std::string directory_;
  std::map<std::uint32_t, OpenFile> files_;
};

}  // namespace rowtap::mysqlbinlog
