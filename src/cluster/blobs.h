#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/layout.h"
#include "schema/catalog.h"
#include "zookeeper/session.h"

// Values of any size, named by their contents. They are cut where the contents say, so that no node comes near
// ZooKeeper's limit, and a catalog shares nearly all its chunks with the one before it.
namespace rowtap::cluster {

// Every chunk is at most this large.
inline constexpr std::size_t kMostChunkBytes = std::size_t{256} << 10;

std::vector<std::string_view> cut_into_chunks(std::string_view bytes);

// Among those of all sources, since a source may have been renamed. Nothing if it is gone or damaged.
std::optional<std::string> read_blob(zk::Session& session, const Layout& layout, const std::string& name);
std::optional<Catalog> read_catalog(zk::Session& session, const Layout& layout, const std::string& name);

// One source's blobs, for its leader. For any thread.
class BlobShelf {
 public:
  using Name = std::shared_ptr<const std::string>;
  // Carries out steps whose nodes may already be there or gone, if the epoch still holds.
  using Write = std::function<void(zk::Step)>;

  // The session must outlive it.
  BlobShelf(zk::Session& session, const Layout& layout, const std::string& source, Write write);

  Name put(std::string_view bytes);
  // Removes blobs that are neither `needed`, nor held by their names, nor among the newest.
  void tidy(const std::function<std::set<std::string>()>& needed);

 private:
  struct Blob {
    std::vector<std::string> chunks;
    std::int64_t recency = 0;
    std::weak_ptr<const std::string> holder;
  };

  void take_stock();

  zk::Session* session_;
  const std::string blobs_path_;
  const std::string chunks_path_;
  const Write write_;

  std::mutex mutex_;
  bool has_taken_stock_ = false;
  std::map<std::string, Blob> blobs_;
  std::set<std::string> chunks_;
  std::int64_t newest_ = 0;
};

}  // namespace rowtap::cluster
