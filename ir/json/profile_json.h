#pragma once

#include "ir/base/files.h"
#include "ir/case/profile.h"
#include "ir/json/document.h"

namespace tgauge {

Profile read_profile(const JsonView& json);
Profile load_profile(const fs::path& path);
Json profile_json(const Profile& profile);

}  // namespace tgauge
