const MIB = 2 ** 20;

/** Of one object, or one List that cannot be read item by item. etcd itself holds nothing above 1.5 MiB. */
export const MAX_OBJECT_SIZE = 32 * MIB;
export const MAX_DEPTH = 100;
/** How many values aliases may add to one YAML document. */
export const MAX_ALIASED_VALUES = 200_000;
/** Of the kinds that are read. */
export const MAX_OBJECTS = 1_000_000;
/** Of one file, or one archive once it is expanded. */
export const MAX_BYTES = 32 * 1024 * MIB;
export const MAX_FILES = 1_000_000;
/** Real dumps expand 10 to 100 times. The ratio is not held against the first `FREE_EXPANSION` bytes. */
export const MAX_EXPANSION = 300;
export const FREE_EXPANSION = 64 * MIB;

export function formatSize(bytes: number): string {
  return bytes >= 1024 * MIB ? `${bytes / 1024 / MIB} GiB` : `${bytes / MIB} MiB`;
}
