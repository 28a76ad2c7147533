#include "server/core/script/math_library.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "server/core/geometry/elementary.h"
#include "server/core/script/sandbox.h"

namespace carom::script {
namespace {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
constexpr double kEndless = std::numeric_limits<double>::infinity();
// Each of these functions takes as long as so many instructions.
constexpr std::uint64_t kSeriesSteps = 8;

// The sine of x and so many quarter turns. Two parts of pi / 2 keep what is left exact near the zeros.
double SineAfter(double x, int quarters) {
  constexpr double kHalfPiLow = 0x1.1a62633145c07p-54;
  if (!std::isfinite(x)) return kNotANumber;
  const double turns = std::round(x * (2 / std::numbers::pi));
  const double rest = std::fma(-turns, kHalfPiLow, std::fma(-turns, std::numbers::pi / 2, x));
  const auto [sine, cosine] = geometry::SineCosineOf(rest);
  quarters += static_cast<int>(std::fmod(turns, 4)) + 4;
  const double size = quarters % 2 == 0 ? sine : cosine;
  return quarters % 4 < 2 ? size : -size;
}

double Sine(double x) { return SineAfter(x, 0); }
double Cosine(double x) { return SineAfter(x, 1); }
double Tangent(double x) { return Sine(x) / Cosine(x); }

double ArcTangent(double y, double x) {
  if (std::isinf(y) || std::isinf(x)) {
    y = std::copysign(std::isinf(y) ? 1 : 0, y);
    x = std::copysign(std::isinf(x) ? 1 : 0, x);
  }
  const double larger = std::max(std::abs(y), std::abs(x));
  double angle = 0;
  if (larger != 0) {
    const double rise = std::abs(y) / larger;
    const double run = std::abs(x) / larger;
    const double length = std::sqrt(rise * rise + run * run);
    angle = geometry::AngleOf({rise / length, run / length});
  }
  return std::copysign(std::signbit(x) ? std::numbers::pi - angle : angle, y);
}

double ArcSine(double x) {
  return std::abs(x) <= 1 ? ArcTangent(x, std::sqrt((1 - x) * (1 + x))) : kNotANumber;
}
double ArcCosine(double x) {
  return std::abs(x) <= 1 ? ArcTangent(std::sqrt((1 - x) * (1 + x)), x) : kNotANumber;
}

double Exponential(double x) {
  // Beyond this, the result is zero or infinite.
  constexpr double kLargest = 800;
  // The first part of ln 2 has so few bits that its multiples are exact (Cody and Waite, 1980).
  constexpr double kLn2High = 0x1.62e42feep-1;
  constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  if (std::isnan(x)) return x;
  x = std::clamp(x, -kLargest, kLargest);
  const double doublings = std::round(x / std::numbers::ln2);
  const double rest = (x - doublings * kLn2High) - doublings * kLn2Low;
  double series = 1;
  for (int n = 14; n > 0; --n) series = 1 + series * rest / n;
  return std::ldexp(series, static_cast<int>(doublings));
}

double NaturalLogarithm(double x) {
  if (x == 0) return -kEndless;
  if (x == kEndless) return x;
  if (!(x > 0)) return kNotANumber;
  // Near 1 the result is tiny, and would drown in the rounding of the general way.
  const double z = (x - 1) / (x + 1);
  if (std::abs(z) > 0.17) return geometry::Logarithm(x);
  double series = 0;
  for (int n = 21; n > 0; n -= 2) series = 1.0 / n + z * z * series;
  return 2 * z * series;
}

double Power(double base, double exponent) {
  // Squaring is exact wherever the result is, but loses a bit with each doubling of the exponent.
  constexpr double kLargestSquared = 1024;
  const bool is_whole = exponent == std::floor(exponent);
  if (is_whole && std::abs(exponent) <= kLargestSquared) {
    double result = 1;
    double square = base;
    for (auto bits = static_cast<unsigned>(std::abs(exponent)); bits != 0; bits >>= 1, square *= square) {
      if ((bits & 1) != 0) result *= square;
    }
    if (exponent >= 0) return result;
    if (!std::isinf(result)) return 1 / result;
  }
  if (exponent == 0.5) return std::sqrt(base);
  if (base < 0 && !is_whole) return kNotANumber;
  const double size = std::abs(base) == 1 ? 1 : Exponential(exponent * NaturalLogarithm(std::abs(base)));
  return base < 0 && std::abs(std::fmod(exponent, 2)) == 1 ? -size : size;
}

int Give(lua_State* lua, double result) {
  Sandbox::Of(lua).Charge(kSeriesSteps);
  lua_pushnumber(lua, result);
  return 1;
}

template <double (*kFunction)(double)>
int OfOneNumber(lua_State* lua) {
  return Give(lua, kFunction(luaL_checknumber(lua, 1)));
}

int LogarithmToBase(lua_State* lua) {
  const double x = luaL_checknumber(lua, 1);
  if (lua_isnoneornil(lua, 2)) return Give(lua, NaturalLogarithm(x));
  const double base = luaL_checknumber(lua, 2);
  const double result = NaturalLogarithm(x) / NaturalLogarithm(base);
  // People count digits with this, so a whole power must give a whole number.
  return Give(lua, Power(base, std::round(result)) == x ? std::round(result) : result);
}

// `false ^ b` keeps b in the upvalue and gives true, and `a ^ true` follows at once.
int RaiseToPower(lua_State* lua) {
  const bool takes_exponent = lua_isboolean(lua, 1) && lua_toboolean(lua, 1) == 0;
  const int operand = takes_exponent ? 2 : 1;
  if (lua_isnumber(lua, operand) == 0)
    luaL_error(lua, "attempt to perform arithmetic on a %s value", luaL_typename(lua, operand));
  double& exponent = *static_cast<double*>(lua_touserdata(lua, lua_upvalueindex(1)));
  if (!takes_exponent) {
    lua_pushnumber(lua, Power(lua_tonumber(lua, 1), exponent));
  } else {
    exponent = lua_tonumber(lua, 2);
    lua_pushboolean(lua, 1);
  }
  return 1;
}

// The end of a long bracket such as [==[ ... ]==] that begins at `at`, or `at` if none does.
std::size_t SkipLongBracket(std::string_view source, std::size_t at) {
  if (at >= source.size() || source[at] != '[') return at;
  const std::size_t second = source.find_first_not_of('=', at + 1);
  if (second == std::string_view::npos || source[second] != '[') return at;
  const std::string closing = ']' + std::string(second - at - 1, '=') + ']';
  const std::size_t end = source.find(closing, second + 1);
  return end == std::string_view::npos ? source.size() : end + closing.size();
}

// The end of the comment, the string or else the character that begins at `at`.
std::size_t SkipToken(std::string_view source, std::size_t at) {
  if (source.substr(at, 2) == "--") {
    const std::size_t end = SkipLongBracket(source, at + 2);
    return end > at + 2 ? end : std::min(source.find_first_of("\r\n", at), source.size());
  }
  const char quote = source[at];
  if (quote != '"' && quote != '\'') return std::max(SkipLongBracket(source, at), at + 1);
  for (++at; at < source.size() && source[at] != quote;) at += source[at] == '\\' ? 2 : 1;
  return std::min(at + 1, source.size());
}

}  // namespace

int OpenMath(lua_State* lua) {
  lua_pushboolean(lua, 0);
  lua_createtable(lua, 0, 2);
  *static_cast<double*>(lua_newuserdatauv(lua, sizeof(double), 0)) = 0;
  lua_pushcclosure(lua, RaiseToPower, 1);
  lua_setfield(lua, -2, "__pow");
  lua_pushboolean(lua, 0);
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, -2);

  // Taking Lua's table as it is would bring along whatever an option of its build has added.
  luaopen_math(lua);
  lua_createtable(lua, 0, 32);
  for (const char* exact : {"abs", "ceil", "deg", "floor", "fmod", "huge", "max", "maxinteger", "min",
                            "mininteger", "modf", "pi", "rad", "sqrt", "tointeger", "type", "ult"}) {
    lua_getfield(lua, -2, exact);
    lua_setfield(lua, -2, exact);
  }
  const lua_CFunction arc_tangent = [](lua_State* state) {
    return Give(state, ArcTangent(luaL_checknumber(state, 1), luaL_optnumber(state, 2, 1)));
  };
  for (const auto& [name, function] : {luaL_Reg{"acos", OfOneNumber<ArcCosine>},
                                       {"asin", OfOneNumber<ArcSine>},
                                       {"atan", arc_tangent},
                                       {"cos", OfOneNumber<Cosine>},
                                       {"exp", OfOneNumber<Exponential>},
                                       {"log", LogarithmToBase},
                                       {"sin", OfOneNumber<Sine>},
                                       {"tan", OfOneNumber<Tangent>}}) {
    lua_pushcfunction(lua, function);
    lua_setfield(lua, -2, name);
  }
  return 1;
}

std::string RewritePowers(std::string_view source) {
  std::string rewritten;
  for (std::size_t at = 0, end = 0; at < source.size(); at = end) {
    end = SkipToken(source, at);
    rewritten += source[at] == '^' ? "^false^" : source.substr(at, end - at);
  }
  return rewritten;
}

}  // namespace carom::script
