// Makes the page's gallery of examples/*.yaml. src/page/list/examples.ts reads what it writes.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { load } from "js-yaml";
import { packageFolder, repository } from "./folders.js";

const examples = join(repository, "examples");
const MIN_SUMMARY_WORDS = 5;

/** Every path that a mesh, a script or an asset gives as its `file`. */
function filesNamedIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    if (key === "labels" || key === "metadata") return [];
    return key === "file" ? [inner] : filesNamedIn(inner);
  });
}

/** The first sentence of the opening comment, with the second if the first is very short. */
function summaryOf(text) {
  const comment = /^(#.*\r?\n)*/.exec(text)[0].replace(/^#/gm, "").replace(/\s+/g, " ").trim();
  const sentences = comment.split(/(?<=[.!?]) /);
  return sentences.slice(0, sentences[0].split(" ").length < MIN_SUMMARY_WORDS ? 2 : 1).join(" ");
}

/** Adds the example's files to `output`, and gives its entry in the index. */
function addExample(sceneFile, output) {
  // caromd serves no YAML or Lua, which in another folder might be private.
  const publish = (path, extension = "bin") => {
    const contents = readFileSync(path);
    const name = `example-${createHash("sha256").update(contents).digest("hex").slice(0, 12)}.${extension}`;
    output.set(name, contents);
    return name;
  };
  const name = basename(sceneFile, ".yaml");
  const text = readFileSync(join(examples, sceneFile), "utf8");
  const scene = load(text);
  const picture = join(packageFolder, "pictures", `${name}.jpg`);
  const paths = [...new Set([sceneFile, ...filesNamedIn(scene)])];
  return {
    name,
    title: scene.metadata?.title ?? name[0].toUpperCase() + name.slice(1).replaceAll("-", " "),
    summary: summaryOf(text),
    isGame: scene.seats?.length > 0,
    picture: existsSync(picture) ? publish(picture, "jpg") : undefined,
    files: Object.fromEntries(paths.map((path) => [basename(path), publish(join(examples, path))])),
  };
}

/** The contents of each file by its name. A scene that is being edited must not stop the page's build. */
export function galleryFiles() {
  const output = new Map();
  const index = [];
  for (const file of readdirSync(examples)
    .filter((name) => name.endsWith(".yaml"))
    .sort()) {
    try {
      index.push(addExample(file, output));
    } catch (error) {
      console.warn(`The gallery leaves out examples/${file}: ${error.message}`);
    }
  }
  return output.set("examples.json", JSON.stringify(index));
}
