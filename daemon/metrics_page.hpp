#pragma once

#include <prometheus/metric_family.h>

#include "monitoring.hpp"

namespace mdctrig::daemon {

/// Every metric, with its name, help and present value. Any thread may call this.
std::vector<prometheus::MetricFamily> collect_metrics(const Monitored& daemon, const DaemonState& state);

}  // namespace mdctrig::daemon
