import yaml from 'js-yaml';

/** JSON does not escape these control characters, and a terminal would act on them. */
const UNESCAPED = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

function escaped(text: string): string {
  return text.replace(UNESCAPED, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function toJson(document: unknown): string {
  return `${escaped(JSON.stringify(document, undefined, 2))}\n`;
}

export function toYaml(document: unknown): string {
  const options = { noRefs: true, lineWidth: -1, skipInvalid: true };
  const text = yaml.dump(document, options);
  // Only double quotes can hold an escape.
  return escaped(text) === text
    ? text
    : escaped(yaml.dump(document, { ...options, forceQuotes: true, quotingType: '"' }));
}
