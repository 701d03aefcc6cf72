#pragma once

#include "server/dashboard/gallery.h"

namespace kiln {

// Answers the calls that docs/dashboard.md lists, for a caller who has been let in. Safe from several threads.
class DashboardApi {
 public:
  explicit DashboardApi(Coordinator& coordinator) : coordinator_(coordinator), gallery_(coordinator) {}

  // Throws InputError for a request that makes no sense, Forbidden for one that the caller may not make, and Error for
  // one that cannot be met.
  v1::WebReply answer(const Caller& caller, const v1::WebRequest& request);

 private:
  v1::WebReply act(const Caller& caller, const v1::WebRequest& request);
  v1::JobDetail describe_job(const Caller& caller, JobId job, std::optional<int> wanted_view);

  Coordinator& coordinator_;
  Gallery gallery_;
};

}  // namespace kiln
