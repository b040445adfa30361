#include "module.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "card.hpp"
#include "report.hpp"

namespace sim {
namespace {

namespace fs = std::filesystem;

auto& used = *new std::vector<Kernel*>;

const char* own_file() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&own_file), &info);
  return info.dli_fname;
}

/// Where `run` built this library; the translator and the caches are beside it.
fs::path home() { return fs::absolute(own_file()).parent_path(); }

void run_translator(std::vector<std::string> words, const std::string& what) {
  if (settings().verbose) say("translating " + what);
  words.insert(words.begin(),
               {"env", "-u", "LD_PRELOAD", "PYTHONPATH=" + home().string(), "python3", "-m", "translator"});
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, "env", nullptr, nullptr, pointers.data(), environ) == 0) {
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  }
  if (status != 0) fault("unsupported", "could not translate " + what);
}

/// Calls read(first word, the rest) for each line.
template <class Read>
void for_each_line(const std::string& path, const Read& read) {
  std::ifstream file(path);
  for (std::string line, word; std::getline(file, line);) {
    std::istringstream rest(line);
    rest >> word;
    read(word, rest);
  }
}

std::string rest_of(std::istream& line) {
  std::string rest;
  std::getline(line >> std::ws, rest);
  return rest;
}

/// For Kokkos's kernels, the pattern and the functor.
std::string short_name(const std::string& symbol) {
  char* const plain = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  std::string name = plain != nullptr ? plain : symbol;
  std::free(plain);
  if (const auto pattern = name.find("Kokkos::Impl::Parallel"); pattern != std::string::npos) {
    const std::size_t first = name.find('<', pattern) + 1;
    std::size_t end = first;
    for (int depth = 0; end < name.size() && (depth > 0 || name[end] != ','); ++end) {
      depth += std::strchr("<(", name[end]) != nullptr ? 1 : std::strchr(">)", name[end]) != nullptr ? -1 : 0;
    }
    name = name.substr(first, end - first);
  }
  for (const std::string noise : {"(anonymous namespace)::", "geokos::", "Kokkos::", "Impl::", "detail::", "void "}) {
    for (std::size_t at = 0; (at = name.find(noise)) != std::string::npos;) name.erase(at, noise.size());
  }
  return name.size() > 200 ? name.substr(0, 200) + "..." : name;
}

void add_variable(Module& module, std::istream& line) {
  std::string name, space, digits;
  std::size_t size = 0;
  line >> name >> space >> size >> digits;
  Allocation* const variable =
      allocate(std::max<std::size_t>(size, 1), space == "const" ? Kind::constant : Kind::device);
  if (variable == nullptr) fault("memory", "no device memory is left for the variable " + name);
  variable->name = name;
  std::memset(variable->bytes, 0, size);
  for (std::size_t i = 0; 2 * i + 1 < digits.size(); ++i)
    variable->bytes[i] = std::stoi(digits.substr(2 * i + 1, 2), nullptr, 16);
  if (variable->cells != nullptr) std::fill_n(variable->cells, size / 4 + 1, Cell{{1, 0, 0, 15, 0}, {}});
  module.variables[name] = variable;
}

void add_kernel(Module& module, std::istream& line) {
  std::string symbol;
  line >> symbol;
  const u32 number = module.kernels.size();
  Kernel& kernel = module.kernels[symbol];
  kernel.module = &module;
  kernel.symbol = symbol;
  kernel.number = number;
  std::size_t count = 0;
  line >> kernel.registers >> kernel.stack_bytes >> kernel.launch_bound >> count;
  kernel.parameters.resize(count);
  for (auto& parameter : kernel.parameters) line >> parameter.offset >> parameter.size;
}

/// A pointer to a function stays null, so that a call through it fails.
void add_pointer(Module& module, std::istream& line) {
  std::string holder, target;
  u64 at = 0, offset = 0;
  line >> holder >> at >> target >> offset;
  if (!module.variables.contains(target)) return;
  const u64 address = module.variables[target]->address + offset;
  std::memcpy(module.variables[holder]->bytes + at, &address, sizeof address);
}

void load(Module& module) {
  if (!module.folder.empty()) return;
  struct Header {
    u32 magic;
    u16 version, size;
    u64 payload;
  };
  const auto* const header = static_cast<const Header*>(module.fat_binary);
  const std::string_view bytes(static_cast<const char*>(module.fat_binary), header->size + header->payload);
  module.folder = home() / "modules" / text(std::hex, std::hash<std::string_view>()(bytes), "-", bytes.size());
  const std::string table = module.folder + "/module.txt";
  if (!fs::exists(table)) {
    fs::create_directories(module.folder);
    const std::string draft = text(module.folder, "/", getpid(), ".fatbin");
    std::ofstream(draft, std::ios::binary) << bytes;
    fs::rename(draft, module.folder + "/fatbin");
    run_translator({"unpack", module.folder}, "a fat binary");
  }
  for_each_line(table, [&](const std::string& word, std::istream& line) {
    if (word == "variable") add_variable(module, line);
    if (word == "kernel") add_kernel(module, line);
  });
  for_each_line(table, [&](const std::string& word, std::istream& line) {
    if (word == "pointer") add_pointer(module, line);
  });
  std::size_t constant_bytes = 0;
  for (const auto& [name, variable] : module.variables)
    constant_bytes += variable->kind == Kind::constant ? variable->size : 0;
  if (constant_bytes > card::constant_bytes)
    fault("launch", text("a module has ", constant_bytes, " bytes of constant memory"));
}

void add_site(Kernel& kernel, std::istream& line) {
  static const auto& spaces = *new std::map<std::string, Space>{
      {"none", Space::none},     {"generic", Space::generic}, {"global", Space::global}, {"const", Space::constant},
      {"shared", Space::shared}, {"local", Space::local},     {"param", Space::param}};
  std::string space, flags;
  int size = 0;
  line >> space >> size >> flags;
  const auto has = [&](char flag) { return flags.find(flag) != std::string::npos; };
  kernel.sites.push_back({spaces.at(space), static_cast<u8>(size), has('a'), has('n'), has('w'), has('f'), 0});
  kernel.site_texts.push_back(rest_of(line));
}

void open_library(Kernel& kernel, const std::string& path) {
  dlopen(own_file(),
         RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);  // kernels call it, and a plug-in may have loaded it privately
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fault("simulator", text(dlerror(), "; delete ", home().parent_path()));
  kernel.entry = reinterpret_cast<void (*)(SimThread*)>(dlsym(library, "sim_kernel"));
}

}  // namespace

u32 Kernel::static_shared_bytes() const {
  u32 total = 0;
  for (const SharedVariable& variable : shared) total += variable.size;
  return total;
}

u32 Kernel::most_threads() const { return std::min(card::threads_that_fit(registers), launch_bound); }

Kernel& ready_kernel(Module& module, const std::string& symbol) {
  load(module);
  if (!module.kernels.contains(symbol)) fault("launch", "the device code has no kernel " + symbol);
  Kernel& kernel = module.kernels[symbol];
  if (kernel.entry != nullptr) return kernel;
  kernel.name = short_name(symbol);
  const std::string table = text(module.folder, "/", kernel.number, ".txt");
  if (!fs::exists(table)) {
    run_translator({"compile", module.folder, text(kernel.number), home().parent_path() / "kernels"}, kernel.name);
  }
  for_each_line(table, [&](const std::string& word, std::istream& line) {
    u32 size = 0;
    if (word == "library") open_library(kernel, rest_of(line));
    if (word == "block") kernel.counters.add_block(line);
    if (word == "origin" && line >> size) kernel.counters.basic_blocks.back().origins.emplace_back(rest_of(line), size);
    if (word == "global") kernel.variables.push_back(variable_of(module, rest_of(line)).address);
    if (word == "shared" && line >> size) kernel.shared.push_back({size, rest_of(line)});
    if (word == "site") add_site(kernel, line);
    if (word == "fence") kernel.has_fence = true;
    if (word == "hazard") kernel.hazards.push_back(rest_of(line));
  });
  for (const std::string& hazard : kernel.hazards) report(Check::hazard, text(kernel.name, ": ", hazard));
  used.push_back(&kernel);
  return kernel;
}

Allocation& variable_of(Module& module, const std::string& symbol) {
  load(module);
  if (!module.variables.contains(symbol)) fault("launch", "the device code has no variable " + symbol);
  return *module.variables[symbol];
}

const std::vector<Kernel*>& kernels_used() { return used; }

}  // namespace sim
