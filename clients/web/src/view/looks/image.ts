// Decodes the images of a scene's art. They never get a URL, which the page's content policy would block.

const MAX_IMAGE_SIDE = 4096;
const PNG_MAGIC = 0x89504e47;
const JPEG_MAGIC = 0xffd8;
// Of the markers from 0xffc0 to 0xffcf, all but these begin a frame, whose header has the image's size.
const NOT_FRAMES = [0xffc4, 0xffc8, 0xffcc];

function jpegSize(view: DataView): number[] | undefined {
  for (let at = 2; at + 9 <= view.byteLength;) {
    const marker = view.getUint16(at);
    if (marker >> 8 !== 0xff) break;
    if (marker >> 4 === 0xffc && !NOT_FRAMES.includes(marker))
      return [view.getUint16(at + 7), view.getUint16(at + 5)];
    at += marker === 0xffff ? 1 : 2 + view.getUint16(at + 2);
  }
  return undefined;
}

/** Reads only the header, since a small file may unpack to gigabytes. Throws if the image cannot be used. */
export function pixelCountOf(file: Uint8Array): number {
  const view = new DataView(file.buffer, file.byteOffset, file.length);
  const isPng = file.length >= 24 && view.getUint32(0) === PNG_MAGIC;
  const isJpeg = file.length >= 2 && view.getUint16(0) === JPEG_MAGIC;
  if (!isPng && !isJpeg) throw new Error("is not a PNG or a JPEG");
  const size = isPng ? [view.getUint32(16), view.getUint32(20)] : jpegSize(view);
  if (!size) throw new Error("is damaged");
  if (Math.max(...size) > MAX_IMAGE_SIDE)
    throw new Error(`has ${size.join(" × ")} pixels; the limit is ${MAX_IMAGE_SIDE} a side`);
  return size[0] * size[1];
}

export async function decodeImage(file: Uint8Array): Promise<ImageBitmap> {
  pixelCountOf(file);
  try {
    return await createImageBitmap(new Blob([file.slice()]), {
      premultiplyAlpha: "none",
      colorSpaceConversion: "none",
    });
  } catch {
    throw new Error("is damaged");
  }
}

/** Red, green, blue and alpha of a picture of this size, from the top row down. It begins white. */
export function paintPixels(
  width: number,
  height: number,
  paint: (context: CanvasRenderingContext2D) => void,
): Uint8Array {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true })!;
  context.imageSmoothingQuality = "high";
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  paint(context);
  return new Uint8Array(context.getImageData(0, 0, width, height).data.buffer);
}
