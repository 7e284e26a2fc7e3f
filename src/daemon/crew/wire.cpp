#include "daemon/crew/wire.h"

#include <cstring>
#include <type_traits>

namespace mfaktd::wire {
namespace {

template <class T, class... Kinds>
constexpr bool kIsOneOf = (std::is_same_v<std::remove_const_t<T>, Kinds> || ...);

// Calls visit with all the fields. A binding must name every field, so a new one cannot be left behind.
template <class T, class Visit>
void fields(T& value, Visit& visit) {
  if constexpr (kIsOneOf<T, List, Measure, Listed, Opened, Measured, Failed>) {
    auto& [a] = value;
    visit(a);
  } else if constexpr (kIsOneOf<T, Open, Collected>) {
    auto& [a, b] = value;
    visit(a, b);
  } else if constexpr (kIsOneOf<T, KernelInfo, PartRate>) {
    auto& [a, b, c] = value;
    visit(a, b, c);
  } else if constexpr (kIsOneOf<T, Findings>) {
    auto& [a, b, c, d, e, f, g] = value;
    visit(a, b, c, d, e, f, g);
  } else if constexpr (kIsOneOf<T, opencl::Options>) {
    auto& [a, b, c, d, e, f, g, h] = value;
    visit(a, b, c, d, e, f, g, h);
  } else if constexpr (kIsOneOf<T, Batch>) {
    auto& [a, b, c, d, e, f, g, h, i] = value;
    visit(a, b, c, d, e, f, g, h, i);
  } else {
    static_assert(kIsOneOf<T, opencl::DeviceInfo>);
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s] = value;
    visit(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s);
  }
}

class Writer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  std::string take() { return std::move(bytes_); }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (kIsOneOf<T, std::filesystem::path>) {
      put(value.native());
    } else if constexpr (requires { value.size(); }) {
      put(value.size());
      for (const auto& each : value) put(each);
    } else {
      fields(value, *this);
    }
  }

  std::string bytes_;
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}
  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  [[nodiscard]] bool read_exactly() const { return !overrun_ && bytes_.empty(); }

 private:
  bool has(std::size_t size) {
    overrun_ = overrun_ || size > bytes_.size();
    return !overrun_;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (!has(sizeof value)) return;
      std::memcpy(&value, bytes_.data(), sizeof value);
      bytes_.remove_prefix(sizeof value);
    } else if constexpr (kIsOneOf<T, std::filesystem::path>) {
      std::string text;
      get(text);
      value = text;
    } else if constexpr (requires { value.size(); }) {
      std::size_t size = 0;
      get(size);
      if (has(size)) value.resize(size);
      for (auto& each : value) get(each);
    } else {
      fields(value, *this);
    }
  }

  std::string_view bytes_;
  bool overrun_ = false;
};

template <class Message>
std::string encode_message(const Message& message) {
  Writer write;
  std::visit([&](const auto& body) { write(message.index(), body); }, message);
  return write.take();
}

template <class... Kinds>
std::optional<std::variant<Kinds...>> decode_message(std::string_view bytes,
                                                     std::type_identity<std::variant<Kinds...>> /*tag*/) {
  Reader read(bytes);
  std::size_t index = 0;
  read(index);
  if (index >= sizeof...(Kinds)) return std::nullopt;
  auto message = std::vector<std::variant<Kinds...>>{Kinds{}...}[index];
  std::visit(read, message);
  if (!read.read_exactly()) return std::nullopt;
  return message;
}

}  // namespace

std::string encode(const Request& request) { return encode_message(request); }
std::string encode(const Reply& reply) { return encode_message(reply); }

std::optional<Request> decode_request(std::string_view bytes) {
  return decode_message(bytes, std::type_identity<Request>());
}
std::optional<Reply> decode_reply(std::string_view bytes) {
  return decode_message(bytes, std::type_identity<Reply>());
}

}  // namespace mfaktd::wire
