// Instantiates parts of the standard library, whose names are long and full of back-references.

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <ranges>
#include <sstream>
#include <variant>
#include <vector>

int use(std::vector<std::string> words, std::variant<int, std::string> value, std::once_flag &once) {
  std::map<std::string, std::shared_ptr<int>> counts;
  std::ranges::sort(words, {}, [](const auto &word) { return word.size(); });
  for (auto &word : words | std::views::filter([](auto &word) { return !word.empty(); }) | std::views::take(3))
    counts.emplace(word, std::make_shared<int>(1));
  std::ostringstream out;
  std::visit([&](auto &&held) { out << held; }, value);
  std::function<int()> size = std::bind(&std::string::size, out.str());
  std::call_once(once, size);
  return size();
}
