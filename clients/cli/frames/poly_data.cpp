#include "clients/cli/frames/poly_data.h"

#include <fmt/format.h>

#include <cstdint>

#include "clients/cli/frames/growing_file.h"

namespace carom::cli {

void PolyData::Save(const std::filesystem::path& path) const {
  std::vector<std::int32_t> ends(cells.size() / sizeof(std::int32_t) / corners);
  for (std::size_t i = 0; i < ends.size(); ++i) ends[i] = static_cast<std::int32_t>(i + 1) * corners;

  std::string xml =
      "<?xml version=\"1.0\"?>\n"
      "<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n"
      "<PolyData>\n";
  std::vector<std::string_view> blocks;
  std::uint64_t offset = 0;
  const auto add = [&](std::string_view element, const std::vector<Array>& arrays,
                       std::string_view more = "") {
    xml += fmt::format("<{}>\n", element);
    for (const Array& array : arrays) {
      xml += fmt::format(R"(<DataArray Name="{}" type="{}" NumberOfComponents="{}")", array.name, array.type,
                         array.components);
      if (element == "FieldData")
        xml += fmt::format(R"( NumberOfTuples="{}")", array.bytes.size() / 8 / array.components);
      xml += fmt::format(" format=\"appended\" offset=\"{}\"/>\n", offset);
      offset += sizeof offset + blocks.emplace_back(array.bytes).size();
    }
    xml += fmt::format("{}</{}>\n", more, element);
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
  xml += fmt::format("<Piece NumberOfPoints=\"{}\" NumberOf{}=\"{}\">\n",
                     points.size() / (3 * sizeof(double)), kind, ends.size());
  add("PointData", point_data);
  add("CellData", cell_data);
  add("Points", {{"position", "Float64", 3, points}});
  add(kind, {{"connectivity", "Int32", 1, cells}, {"offsets", "Int32", 1, BytesOf(ends)}});

  GrowingFile file(path);
  file.Write(xml + "</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_");
  for (const std::string_view block : blocks) {
    file.Write(BytesOf(std::vector<std::uint64_t>{block.size()}));
    file.Write(block);
  }
  file.Write("\n</AppendedData>\n</VTKFile>\n");
  file.EndFrame();
}

}  // namespace carom::cli
