// The shipped examples, as tools/gallery.js puts them beside the page.

export interface Example {
  /** The scene file's, without its extension. */
  readonly name: string;
  readonly title: string;
  readonly summary: string;
  /** Whether the scene has seats. */
  readonly isGame: boolean;
  readonly picture?: string;
  /** The address of the scene file and of each file that it names, by the file's own name. */
  readonly files: Record<string, string>;
}

const TIMEOUT_MILLISECONDS = 120_000;

async function fetchFile(address: string, name: string): Promise<File> {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS) });
    if (!response.ok) throw new Error(response.statusText);
    return new File([await response.blob()], name);
  } catch (cause) {
    throw new Error(`${name} could not be fetched from the server. Try again, or reload the page.`, {
      cause,
    });
  }
}

export async function fetchExamples(): Promise<Example[]> {
  const file = await fetchFile("examples.json", "The list of examples");
  return JSON.parse(await file.text()) as Example[];
}

export function fetchFilesOf({ files }: Example): Promise<File[]> {
  return Promise.all(Object.entries(files).map(([name, address]) => fetchFile(address, name)));
}
