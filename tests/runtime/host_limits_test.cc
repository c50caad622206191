#include "feedmill/runtime/host_limits.h"

#include <filesystem>
#include <fstream>

#include "../support/testing.h"

namespace {

fm::Allowance allowance_in(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = fresh_folder();
  for (const auto& [name, text] : files) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  return fm::cgroup_allowance(root / "groups", root);
}

TEST(HostLimits, AreTheLeastOnTheWayToTheOwnGroup) {
  const fm::Allowance job = allowance_in({{"groups", "0::/slurm/job/step\n"},
                                          {"memory.max", "9000"},
                                          {"slurm/job/memory.max", "4000"},
                                          {"slurm/job/cpu.max", "250000 100000"},
                                          {"slurm/job/step/memory.max", "max"},
                                          {"slurm/job/step/cpu.max", "max 100000"},
                                          {"slurm/other/memory.max", "1"}});
  EXPECT_EQ(job.memory_bytes, 4000);
  EXPECT_EQ(job.cpus, 3);
}

TEST(HostLimits, AreFoundInAContainerWithVersion1) {
  const fm::Allowance container =
      allowance_in({{"groups", "5:memory:/docker/7\n2:cpu,cpuacct:/docker/7\n"},
                    {"memory/memory.limit_in_bytes", "5000"},
                    {"cpu,cpuacct/cpu.cfs_quota_us", "200000"},
                    {"cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(container.memory_bytes, 5000);
  EXPECT_EQ(container.cpus, 2);
}

}  // namespace
