// Numbers in binary files, of a type that the file names.

export interface NumberType {
  readonly size: number;
  readonly read: (view: DataView, offset: number, littleEndian: boolean) => number;
}

export const INT8: NumberType = { size: 1, read: (view, at) => view.getInt8(at) };
export const UINT8: NumberType = { size: 1, read: (view, at) => view.getUint8(at) };
export const INT16: NumberType = { size: 2, read: (view, at, little) => view.getInt16(at, little) };
export const UINT16: NumberType = { size: 2, read: (view, at, little) => view.getUint16(at, little) };
export const INT32: NumberType = { size: 4, read: (view, at, little) => view.getInt32(at, little) };
export const UINT32: NumberType = { size: 4, read: (view, at, little) => view.getUint32(at, little) };
export const FLOAT32: NumberType = { size: 4, read: (view, at, little) => view.getFloat32(at, little) };

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
