const MIB = 2 ** 20;

/** The size of one object, or of a List that cannot be read item by item. etcd stores nothing above 1.5 MiB. */
export const MAX_OBJECT_SIZE = 32 * MIB;
export const MAX_DEPTH = 100;
/** How many values aliases may add to one YAML document. */
export const MAX_ALIASED_VALUES = 200_000;
/** Only objects of the kinds that Stowage reads count towards this. */
export const MAX_OBJECTS = 1_000_000;
/** The size of one file, or of one archive once it is expanded. */
export const MAX_BYTES = 32 * 1024 * MIB;
export const MAX_FILES = 1_000_000;
/** Real dumps expand 10 to 100 times. The first `FREE_EXPANSION` bytes do not count towards the ratio. */
export const MAX_EXPANSION = 300;
export const FREE_EXPANSION = 64 * MIB;

export function formatSize(bytes: number): string {
  return bytes >= 1024 * MIB ? `${bytes / 1024 / MIB} GiB` : `${bytes / MIB} MiB`;
}
