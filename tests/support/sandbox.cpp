#include "support/sandbox.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>

namespace mfaktd::test {
namespace {

namespace fs = std::filesystem;

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::vector<char*> pointers(Strings& strings) {
  std::vector<char*> result;
  for (std::string& text : strings) result.push_back(text.data());
  result.push_back(nullptr);
  return result;
}

// Of settings with one name, the last wins.
Strings merged(std::initializer_list<Strings> layers) {
  std::map<std::string, std::string> by_name;
  for (const Strings& layer : layers) {
    for (const std::string& setting : layer) by_name[setting.substr(0, setting.find('='))] = setting;
  }
  Strings result;
  for (const auto& [name, setting] : by_name) result.push_back(setting);
  return result;
}

// Less what would tie the program to the machine's service manager or drivers.
Strings inherited_environment() {
  Strings result;
  for (char** setting = environ; *setting != nullptr; ++setting) {
    const std::string_view text = *setting;
    if (!text.starts_with("NOTIFY_SOCKET=") && !text.starts_with("OCL_ICD_")) result.emplace_back(text);
  }
  return result;
}

}  // namespace

fs::path source_folder() { return MFAKTD_SOURCE_DIR; }

std::optional<fs::path> shared_folder() {
  fs::path folder = source_folder().parent_path() / "shared";
  if (!fs::exists(folder / "samples")) return std::nullopt;
  return folder;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
  return true;
}

Running::~Running() {
  if (has_ended()) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Running::signal(int number) const {
  if (!status_) kill(pid_, number);
}

bool Running::has_ended() {
  int raw = 0;
  if (!status_ && waitpid(pid_, &raw, WNOHANG) == pid_) {
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  }
  return status_.has_value();
}

std::string Running::text() const { return contents(capture_ / "out") + contents(capture_ / "err"); }

bool Running::await_text(const std::string& expected) {
  const auto printed = [&] { return text().find(expected) != std::string::npos; };
  eventually([&] { return has_ended() || printed(); });
  return printed();
}

Outcome Running::finish() {
  while (!eventually([&] { return has_ended(); })) signal(SIGKILL);
  return {status_.value_or(-1), contents(capture_ / "out"), contents(capture_ / "err")};
}

Outcome Running::stop(int signal_number) {
  signal(signal_number);
  return finish();
}

Sandbox::Sandbox() {
  std::string pattern = fs::temp_directory_path() / "mfaktd-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category(), pattern);
  root_ = pattern;
  work_ = root_ / "work";
  fs::create_directory(work_);
  fs::create_directory(root_ / "no-drivers");
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

void Sandbox::write(const std::string& name, const std::string& text) const {
  std::ofstream(work_ / name, std::ios::binary) << text;
}

void Sandbox::append(const std::string& name, const std::string& text) const {
  std::ofstream(work_ / name, std::ios::binary | std::ios::app) << text;
}

std::string Sandbox::read(const std::string& name) const { return contents(work_ / name); }

Strings Sandbox::lines(const std::string& name) const {
  Strings result;
  std::istringstream text(read(name));
  for (std::string line; std::getline(text, line);) result.push_back(line);
  return result;
}

bool Sandbox::has(const std::string& name) const { return fs::exists(work_ / name); }

Strings Sandbox::names() const {
  Strings result;
  for (const auto& entry : fs::directory_iterator(work_)) result.push_back(entry.path().filename());
  std::sort(result.begin(), result.end());
  return result;
}

Running Sandbox::start(const Strings& arguments, const Strings& environment, const char* terminal) {
  fs::path capture = root_ / ("run-" + std::to_string(++runs_));
  fs::create_directory(capture);
  Strings command = {MFAKTD_PROGRAM};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Strings isolation = {"XDG_CACHE_HOME=" + (root_ / "cache").string(),
                             "OCL_ICD_VENDORS=" + (root_ / "no-drivers").string()};
  Strings settings = merged({inherited_environment(), isolation, environment});

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, work_.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO,
                                   terminal != nullptr ? terminal : (capture / "out").c_str(),
                                   O_WRONLY | O_CREAT | O_NOCTTY, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (capture / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, MFAKTD_PROGRAM, &actions, nullptr, pointers(command).data(),
                                pointers(settings).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), MFAKTD_PROGRAM);
  return {pid, std::move(capture)};
}

}  // namespace mfaktd::test
