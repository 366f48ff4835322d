import yaml from 'js-yaml';

/** JSON leaves these raw, and a terminal would act on them. */
const UNESCAPED = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

export function toJson(document: unknown): string {
  const json = JSON.stringify(document, undefined, 2);
  return `${json.replace(UNESCAPED, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)}\n`;
}

export function toYaml(document: unknown): string {
  return yaml.dump(document, { noRefs: true, lineWidth: -1, skipInvalid: true });
}
