// A game keeps its script and its art in a folder, which is dropped together with the scene.

const MAX_ENTRIES = 2000; // Bounds the walk through a folder that was dropped by mistake.

async function* childrenOf(folder: FileSystemDirectoryEntry): AsyncGenerator<FileSystemEntry> {
  const reader = folder.createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) return;
    yield* batch.filter(({ name }) => !name.startsWith("."));
  }
}

async function filesUnder(folder: FileSystemEntry): Promise<File[]> {
  const files: File[] = [];
  const entries = [folder];
  for (const entry of entries) {
    if (entry.isFile) {
      files.push(await new Promise((...settle) => (entry as FileSystemFileEntry).file(...settle)));
      continue;
    }
    for await (const child of childrenOf(entry as FileSystemDirectoryEntry)) {
      if (entries.push(child) > MAX_ENTRIES) {
        throw new Error(`The folder ${folder.name} passes the limit of ${MAX_ENTRIES} files.`);
      }
    }
  }
  if (files.length === 0) throw new Error(`The folder ${folder.name} has no files.`);
  return files;
}

/** The dropped files, with those in any dropped folder. Call it within the drop's event. */
export async function filesIn({ items }: DataTransfer): Promise<File[]> {
  const parts = [...items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? await filesUnder(entry) : (item.getAsFile() ?? []);
  });
  return (await Promise.all(parts)).flat();
}
