// Runs in the browser: a three.js page as a game's author would write it, with each kind of art.
import { AmbientLight, AudioLoader, Color, OrthographicCamera, Scene, WebGLRenderer } from "three";
import { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const loader = new GLTFLoader().setDRACOLoader(new DRACOLoader().setDecoderPath("draco/"));

/** The names of the channels that are lit in the middle of a model that faces the camera. */
async function colorOf(address: string): Promise<string> {
  const scene = new Scene().add((await loader.loadAsync(address)).scene, new AmbientLight(0xffffff, 3));
  scene.background = new Color(0);
  const renderer = new WebGLRenderer();
  renderer.setSize(8, 8);
  renderer.render(scene, new OrthographicCamera(-0.5, 0.5, 0.5, -0.5, -1, 1));
  const [gl, pixel] = [renderer.getContext(), new Uint8Array(4)];
  gl.readPixels(4, 4, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
  return ["red", "green", "blue"].filter((_, channel) => pixel[channel] > 128).join();
}

function lengthInElement(address: string): Promise<number> {
  const audio = new Audio(address);
  return new Promise((resolve, reject) => {
    audio.oncanplaythrough = () => resolve(audio.duration);
    audio.onerror = reject;
  });
}

async function loadArt() {
  const { instance } = await WebAssembly.instantiateStreaming(fetch("answer.wasm"));
  return {
    glb: await colorOf("art/embedded.glb"),
    gltf: await colorOf("art/apart.gltf"),
    draco: (await (await loader.loadAsync("art/draco.gltf")).parser.getDependency("mesh", 0)).geometry.index
      .count,
    answer: (instance.exports.answer as () => number)(),
    sound: [
      (await new AudioLoader().loadAsync("art/ping.wav")).duration,
      await lengthInElement("art/ping.wav"),
    ],
    fonts: (await document.fonts.load("1em Title")).map(({ status }) => status),
  };
}

/** Tries each way to run code or to reach `elsewhere` that the policy forbids. Gives those that worked. */
async function trespass(elsewhere: string): Promise<string[]> {
  const loads = (element: HTMLScriptElement | HTMLImageElement, src: string) =>
    new Promise((onload, onerror) => document.body.append(Object.assign(element, { src, onload, onerror })));
  const script = (src: string) => loads(document.createElement("script"), src);
  const attempts = {
    eval: async () => new Function("")(),
    dataScript: () => script("data:text/javascript,0"),
    blobScript: () => script(URL.createObjectURL(new Blob(["0"], { type: "text/javascript" }))),
    foreignScript: () => script(`${elsewhere}/script.js`),
    foreignImage: () => loads(new Image(), `${elsewhere}/image.png`),
    foreignFetch: () => fetch(elsewhere, { mode: "no-cors" }),
  };
  const tried = Object.entries(attempts).map(([name, attempt]) =>
    attempt().then(
      () => [name],
      () => [],
    ),
  );
  return (await Promise.all(tried)).flat();
}

Object.assign(globalThis, { loadArt, trespassed: trespass(location.hash.slice(1)) });
