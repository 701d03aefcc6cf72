#pragma once

#include "server/dashboard/gallery.h"

namespace kiln {

// Answers the calls that docs/dashboard.md lists, for a caller who has been let in. Safe from several threads.
class DashboardApi {
 public:
  explicit DashboardApi(Coordinator& coordinator) : coordinator_(coordinator), gallery_(coordinator) {}

  // Throws InputError for a request that makes no sense, and Error for one that cannot be met.
  v1::WebReply answer(const v1::WebRequest& request);

 private:
  v1::WebReply act(const v1::WebRequest& request);
  v1::JobDetail describe_job(JobId job, std::optional<int> wanted_view);

  Coordinator& coordinator_;
  Gallery gallery_;
};

}  // namespace kiln
