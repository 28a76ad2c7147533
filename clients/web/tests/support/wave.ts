const RATE = 8000;

/** A WAV file of a tone, in 16 bits and one channel. */
export function tone(seconds: number): Buffer {
  const samples = Int16Array.from({ length: Math.round(seconds * RATE) }, (_, at) => 8000 * Math.sin(at / 3));
  const longs = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const chunk = (name: string, ...parts: Buffer[]) => {
    const body = Buffer.concat(parts);
    return Buffer.concat([Buffer.from(name), longs(body.length), body]);
  };
  // PCM and one channel; the rates of samples and of bytes; two bytes and 16 bits to a sample.
  const format = longs(1 | (1 << 16), RATE, 2 * RATE, 2 | (16 << 16));
  return chunk(
    "RIFF",
    Buffer.from("WAVE"),
    chunk("fmt ", format),
    chunk("data", Buffer.from(samples.buffer)),
  );
}
