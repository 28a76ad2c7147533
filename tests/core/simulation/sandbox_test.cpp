// What a script cannot do, and what is the same for it on every machine.
#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>
#include <sstream>

#include "server/core/script/pattern_trial.h"
#include "tests/core/simulation/scripted.h"

namespace carom {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::StartsWith;

using Sandbox = Scripted;

TEST_F(Sandbox, HasNothingThatReachesOutside) {
  EXPECT_EQ(Start("local names = {} for name in pairs(_G) do names[#names + 1] = name end "
                  "print(table.concat(names, ' '))"),
            "_G _VERSION assert carom error getmetatable ipairs math next on_start pairs pcall print "
            "rawequal rawget "
            "rawlen rawset select setmetatable state string table tonumber tostring type utf8");
  EXPECT_EQ(Start("print(string.dump, ('').dump, math.randomseed, getmetatable(true))"), "nil nil nil false");
  EXPECT_THAT(Try("\x1bLua"), HasSubstr("attempt to load a binary chunk"));
}

TEST_F(Sandbox, ErrorsNameTheirLine) {
  EXPECT_EQ(Try("x = 1\n\nif x then then end"), "script: line 3: unexpected symbol near 'then'");
  EXPECT_EQ(Try("\xEF\xBB\xBFx = 1\r\n\r\nx = x.y"),
            "script: line 3: attempt to index a number value (global 'x')");
  EXPECT_EQ(Try("#!/usr/bin/lua\nerror('no\\n\\xFFway', 0)"), "script: line 2: no way");
  EXPECT_THAT(Start("\nerror({})"), StartsWith("script: line 2: an error was raised with a table"));
  EXPECT_THAT(Start("\n\nlocal x = {} ^ 2"),
              StartsWith("script: line 3: attempt to perform arithmetic on a table"));
  EXPECT_THAT(Try("\ncarom.tick()"), StartsWith("script: line 2: the top level may not call carom"));
  EXPECT_THAT(Try("on_event = 5"), HasSubstr("on_event is a number, but must be a function"));
}

TEST_F(Sandbox, AHandlerThatWouldNeverBeCalledIsRefused) {
  EXPECT_EQ(Try("function onStart() end"), "script: onStart is never called: name it on_start");
  EXPECT_EQ(Try("function on_events() end"), "script: on_events is never called: name it on_event");
  EXPECT_THAT(Try("function on_tick() end"), HasSubstr("set a timer"));
  EXPECT_THAT(Try("local function on_act() end"), HasSubstr("must not be local"));
  EXPECT_EQ(Try("function on_table() end"), "");
}

TEST_F(Sandbox, PrintShowsTablesWithinItsLimits) {
  EXPECT_EQ(Start("print({1, {2.5}, x = 'y', [7] = true}, nil)"), "{1, {2.5}, 7 = true, x = y} nil");
  EXPECT_EQ(Start("state.a = state state.b = state print(state)").size(), kMaxPrintedBytes);
  EXPECT_THAT(Start("for i = 1, 99 do print(i) end"), ::testing::EndsWith("31; 32"));
}

// Each would take minutes, or all the memory that there is.
TEST_F(Sandbox, EveryRunawayMeetsALimitAtItsLine) {
  for (const char* body : {
           "while true do end",
           "while true do pcall(function() while true do end end) end",
           "local function f() return 1 + f() end f()",
           "local function f(...) return f(1, ...) end f()",
           "local t = {} for i = 1, 1e12 do t[i] = {} end",
           "local s = 'x' while true do s = s .. s end",
           "pcall(string.rep, 'x', 1e6) print('survived')",
           "string.rep('', 1e15)",
           "string.find(('a'):rep(60), ('a*'):rep(30) .. 'b')",
           "string.gsub(('('):rep(60000), '%b()', '')",
           "for _ in string.gmatch(('a'):rep(5000), '.-.-.-b') do end",
           "local more = string.gmatch(('a'):rep(500), '.-b') while true do more() end",
           "local more = string.gmatch(('a'):rep(400) .. 'cb', 'a-b%') while true do pcall(more) end",
           "local a, b = ('x'):rep(60000), ('x'):rep(60000) while a <= b do end",
           "table.move({}, 1, 1e15, 2)",
           "table.concat(setmetatable({}, {__index = string.len}), '', 1, 1e15)",
           "local t = {} for i = 50, 0, -1 do t[1 << i] = 1 end while true do table.insert(t, 1, 0) end",
           "local t = {} for i = 1, 1e5 do t[i] = i end while true do table.remove(t, 1) t[#t + 1] = 1 end",
           "t={} for i=1,1e5 do t[-i]=i end for i=1,1e5 do t[-i]=nil end while not next(t) do end",
           "local t = {} for i = 1, 1900 do t = setmetatable({}, {__index = t}) end while not t.x do end",
           "while true do carom.apply{set_metadata = {}} end",
           "while true do carom.after(1, 'x') end",
           "while true do carom.query{cast = {direction = {1, 2, 3}, reflections = 1000}} end",
       }) {
    EXPECT_THAT(Start(std::string("\n") + body + "\n"), MatchesRegex("script: line 2: .* limit of .*"))
        << body;
  }
  EXPECT_THAT(Start("table.move({}, 1, 0/0, 1)"), HasSubstr("has no integer representation"));
  EXPECT_THAT(Start("table.unpack({}, 1, 1e5)"), HasSubstr("a call may give 1000 values"));
  EXPECT_THAT(Start("table.insert(setmetatable({}, {__len = function() return 1e15 end}), 1, 1)"),
              HasSubstr("__len"));
}

TEST_F(Sandbox, OrdinaryWorkFits) {
  EXPECT_EQ(Start("local sum = 0 for i = 1, 3e5 do sum = sum + i end print(sum)"), "45000150000");
  EXPECT_EQ(Start("print(('move 12 -3.5 fast'):match('^(%a+)%s+(%d+)%s+(%S+)%s*(.*)$'))"),
            "move 12 -3.5 fast");
  EXPECT_EQ(Start("print((('word '):rep(200)):gsub('%a+', '') == (' '):rep(200), pcall(error, 'x'))"),
            "true false x");
}

// A player chooses the text, and must not be able to stop the session with it.
TEST_F(Sandbox, OrdinaryPatternsFitOnAnyMessage) {
  for (const char* text : {"('x'):rep(200)", "'a' .. (' '):rep(198) .. 'b'", "('ab 1 '):rep(40)"}) {
    EXPECT_EQ(Start(fmt::format("local text = {} text:match('^%s*(.-)%s*$') text:gsub('%s+$', '') "
                                "text:find('(%w+)%s+(%w+)%s+(%d+)%s*;') local letters = 0 "
                                "for word in text:gmatch('%S+') do letters = letters + #word end "
                                "print(letters == #text:gsub(' ', ''))",
                                text)),
              "true");
  }
}

// If the trial took other turns than Lua's matcher, it could miss work.
TEST_F(Sandbox, APatternsTrialEndsWhereLuasMatchDoes) {
  const std::vector<std::string> parts{"a",     "b",      "1",    ".",    "%a",    "%D", "%z", "%%",   "[ab]",
                                       "[^a]",  "[a-b1]", "[]a]", "[a-]", "[%d(]", "*",  "*",  "+",    "-",
                                       "?",     "$",      "(a*)", "(.)",  "()",    "%1", "%2", "%b()", "%baa",
                                       "%f[a]", "%f[^a]", "(",    ")",    "[",     "%"};
  std::mt19937 random(1);
  int matches = 0;
  for (int round = 0; round < 40; ++round) {
    std::string source =
        "local function try(text, pattern, last) "
        "local ok, first, found = pcall(string.find, text, '^' .. pattern) "
        "assert(not ok or (first and found) == last, pattern .. ' on ' .. text) end\n";
    for (int i = 0; i < 500; ++i) {
      std::string text;
      std::string pattern;
      for (auto length = random() % 8; length > 0; --length) text += "aaab1()%-"[random() % 9];
      for (auto length = 1 + random() % 5; length > 0; --length) pattern += parts[random() % parts.size()];
      const auto end = script::PatternTrial(text, pattern, kMaxScriptSteps).MatchAt(0);
      matches += end ? 1 : 0;
      source += fmt::format("try('{}', '{}', {})\n", text, pattern, end ? std::to_string(*end) : "nil");
    }
    ASSERT_EQ(Start(source), "");
  }
  EXPECT_GT(matches, 2000);
}

TEST_F(Sandbox, AChangeThatWouldNotLastIsAnErrorAtItsLine) {
  const std::string top =
      "local count, list = 0, {{}}\nlimit = 3\nfunction on_start()\nlocal own = {} own.x = count\n";
  for (const char* change :
       {"count = count + 1", "limit = 4", "fresh = 1", "list[1].x = 1", "table.insert(list, 2)",
        "math.pi = 3", "setmetatable(list, {})", "rawset(_G, 'x', 1)", "on_start = nil"}) {
    EXPECT_THAT(Try(top + change + "\nprint(own.x)\nend"),
                StartsWith("script: line 5: a global, a top-level local"))
        << change;
  }
  EXPECT_EQ(Try(top + "state = {list = list} print(limit) end"), "3");
}

TEST_F(Sandbox, NoConstantIsATableOfState) {
  EXPECT_THAT(Try("state.a = {b = {}} local b = state.a.b function on_start() print(b) end"),
              HasSubstr("holds a table that is in `state`"));
  EXPECT_EQ(Try("local s = state s.a = {} s.b = s function on_start() s.a.n = 1 print(state.a.n) end"), "1");
}

TEST_F(Sandbox, TakesEverydayLuaOrSaysWhyNot) {
  EXPECT_EQ(Try("function on_start() print(math.type(math.random(0)), 10^-320 > 0) end "
                "setmetatable(_G, {__index = function(_, name) error(name) end})"),
            "integer true");
  EXPECT_THAT(Try("setmetatable({}, {__pow = print})"), HasSubstr("cannot define __pow"));
  EXPECT_THAT(Try("\nprint(“hi”)"), MatchesRegex("script: line 2: .* curly quote .*"));
  EXPECT_EQ(
      Start("print(('%.10g %.10g %.10g'):format(math.tan(math.pi / 2), math.sin(math.pi), math.sin(1e15)))"),
      fmt::format("{:.10g} {:.10g} {:.10g}", std::tan(std::numbers::pi / 2), std::sin(std::numbers::pi),
                  std::sin(1e15)));
}

TEST_F(Sandbox, StateRefusesWhatCannotBeStoredByItsPath) {
  EXPECT_THAT(Start("state.a = {{f = print}}"), HasSubstr("state.a[1].f is a function"));
  EXPECT_THAT(Start("state.v = setmetatable({}, {})"), HasSubstr("state.v has a metatable"));
  EXPECT_THAT(Start("state[{}] = 1"), HasSubstr("a table as a key"));
  EXPECT_THAT(Start("for i = 1, 1e4 do state[i] = i / 3 end"), HasSubstr("past its limit of 64 KiB"));
  EXPECT_THAT(Start("local t = state for i = 1, 40 do t.t = {} t = t.t end"), HasSubstr("32 tables deep"));
  EXPECT_THAT(Start("state = 5"), HasSubstr("must stay a table"));
}

TEST_F(Sandbox, StateKeepsEveryKindOfValueAndWhatIsShared) {
  Load(R"(
    local kept = state
    state.first = 'given'
    function on_start()
      local shared = {1, 2, nil, 4}
      state.values = {[true] = false, [0.5] = 2^53, [-1] = math.mininteger, ['\0\xFF'] = '\xFE\0', shared, shared, state}
      state.first = nil
      carom.after(0, '')
    end
    function on_timer()
      local v = kept.values
      print(kept.first, v[true], math.type(v[0.5]), v[-1], v['\0\xFF'] == '\xFE\0', v[1] == v[2], v[3] == state, v[1][4])
    end)");
  Restore(Save());
  Run(1);
  EXPECT_EQ(Printed(), "nil false float -9223372036854775808 true true true 4");
}

TEST_F(Sandbox, KeysAndSortingHaveOneOrder) {
  const std::string table =
      "local t, s = {b = 1, a = 1, [2] = 1, [-1.5] = 1, [true] = 1, [false] = 1, B = 1, [10] = 1}, '' ";
  EXPECT_EQ(Start(table + "for k in pairs(t) do s = s .. tostring(k) .. ' ' t.a = nil end print(s)"),
            "false true -1.5 2 10 B b ");
  EXPECT_EQ(Start(table + "for k in next, t do s = s .. tostring(k) .. ' ' t[k] = nil end print(s)"),
            "false true -1.5 2 10 B a b ");
  EXPECT_EQ(Start("local t = {'bb', 'c', 'aa', 'a', 'b'} table.sort(t, function(x, y) return #x < #y end) "
                  "print(table.unpack(t)) "
                  "table.sort(t) print(table.unpack(t)) table.sort(t, function() return true end) print(#t)"),
            "c a b bb aa; a aa b bb c; 5");
  EXPECT_EQ(
      Start("print(tostring({}), print, 0 / 0, -(0 / 0), ('%s %5s %%p'):format({}, print), setmetatable({}, "
            "{__tostring = function() return 'own' end}))"),
      "table function nan nan table function %p own");
  EXPECT_THAT(Start("string.format('%10p', {})"), HasSubstr("no addresses"));
}

TEST_F(Sandbox, PowersKeepTheirPrecedenceAndLeaveTextsAlone) {
  EXPECT_EQ(
      Start(
          R"(print(-2^2, 2^3^2, 2^-1, (-8)^3, 2^(1^2)*3, '3'^2, "^\"^", '^', [=[^]]^]=], --[[ ' ]] 4^0.5) -- it's ^
                  )"),
      R"(-4.0 512.0 0.5 -512.0 6.0 9.0 ^"^ ^ ^]]^ 2.0)");
  EXPECT_EQ(Start("print(0^0, 0^1.5, 0^-1, (-1)^0.3, (-2)^1025, 10^15, math.log(1000, 10), math.log(1), "
                  "math.exp(0))"),
            "1.0 0.0 inf nan -inf 1e+15 3.0 0.0 1.0");
}

TEST_F(Sandbox, MathAgreesWithTheCLibrary) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 60; ++i) {
    const double x = std::uniform_real_distribution(-1.0, 1.0)(random);
    const double y = std::uniform_real_distribution(-20.0, 20.0)(random);
    std::istringstream printed(
        Start(fmt::format("local x, y = {:a}, {:a} for _, value in ipairs{{math.sin(y), math.cos(y), "
                          "math.tan(x), math.asin(x), math.acos(x), "
                          "math.atan(y), math.atan(x, y), math.exp(y), math.log(math.abs(y)), math.log(1 + x "
                          "/ 1e6), math.abs(y)^x}} do "
                          "print(('%.17g'):format(value)) end",
                          x, y)));
    for (const double expected :
         {std::sin(y), std::cos(y), std::tan(x), std::asin(x), std::acos(x), std::atan(y), std::atan2(x, y),
          std::exp(y), std::log(std::abs(y)), std::log(1 + x / 1e6), std::pow(std::abs(y), x)}) {
      double value = 0;
      ASSERT_TRUE(printed >> value) << printed.str();
      printed.ignore();
      EXPECT_NEAR(value, expected, 1e-14 * std::max(std::abs(expected), 1.0)) << x << ", " << y;
    }
  }
}

TEST_F(Sandbox, RandomNumbersFollowTheSeedAndFillTheirRange) {
  const std::string dice =
      "local seen = {0, 0, 0} for i = 1, 3000 do local n = math.random(3) seen[n] = seen[n] + 1 end "
      "print(math.min(table.unpack(seen)) > 900, math.random(5, 5), math.random() < 1, math.random(1e9))";
  const std::string first = Start(dice);
  EXPECT_THAT(first, StartsWith("true 5 true "));
  EXPECT_EQ(Start(dice), first);
  EXPECT_NE(Start(dice, "seed: 1"), first);
}

}  // namespace
}  // namespace carom
