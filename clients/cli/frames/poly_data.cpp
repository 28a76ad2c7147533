#include "clients/cli/frames/poly_data.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <cstdint>

#include "clients/cli/frames/growing_file.h"

namespace carom::cli {

void PolyData::Save(const std::filesystem::path& path) const {
  std::vector<std::int32_t> ends(cells.size() / sizeof(std::int32_t) / corners);
  for (std::size_t i = 0; i < ends.size(); ++i) ends[i] = static_cast<std::int32_t>(i + 1) * corners;

  GrowingFile file(path);
  file.Write(
      "<?xml version=\"1.0\"?>\n"
      "<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n"
      "<PolyData>\n");
  const auto add = [&](std::string_view element, const std::vector<Array>& arrays,
                       std::string_view more = "") {
    file.Write(fmt::format("<{}>\n", element));
    for (const Array& array : arrays) {
      file.Write(fmt::format(R"(<DataArray Name="{}" type="{}" NumberOfComponents="{}")", array.name,
                             array.type, array.components));
      if (element == "FieldData")
        file.Write(fmt::format(R"( NumberOfTuples="{}")", array.bytes.size() / 8 / array.components));
      // Appended data would be smaller, but ParaView 5.11 cannot read it with Expat 2.6 or later.
      file.Write(" format=\"binary\">");
      file.Write(absl::Base64Escape(
          std::string(BytesOf(std::vector<std::uint64_t>{array.bytes.size()})).append(array.bytes)));
      file.Write("</DataArray>\n");
    }
    file.Write(fmt::format("{}</{}>\n", more, element));
  };
  // VTK writes a string as the numbers of its bytes, and a zero.
  std::string strings = fmt::format(R"(<Array Name="{}" type="String" NumberOfTuples="{}" format="ascii">)",
                                    names_title, names.size());
  for (const std::string& name : names) {
    for (const unsigned char byte : name) strings += fmt::format("{} ", int{byte});
    strings += "0 ";
  }
  add("FieldData", field_data, names.empty() ? "" : strings + "</Array>\n");
  const std::string_view kind = corners == 1 ? "Verts" : "Polys";
  file.Write(fmt::format("<Piece NumberOfPoints=\"{}\" NumberOf{}=\"{}\">\n",
                         points.size() / (3 * sizeof(double)), kind, ends.size()));
  add("PointData", point_data);
  add("CellData", cell_data);
  add("Points", {{"position", "Float64", 3, points}});
  add(kind, {{"connectivity", "Int32", 1, cells}, {"offsets", "Int32", 1, BytesOf(ends)}});
  file.Write("</Piece>\n</PolyData>\n</VTKFile>\n");
  file.EndFrame();
}

}  // namespace carom::cli
