/** The build fills this in from package.json. */
declare const STOWAGE_VERSION: string;

export const VERSION: string = STOWAGE_VERSION;
