// The building blocks of Stowage's own kinds. Each gives a TypeScript type, a decoder and a JSON Schema at once.
import { FieldError, fields, flag, integer, list, oneOf, quantity, text } from '../decode.ts';
import type { Decoder } from '../decode.ts';

export type JsonSchema = Record<string, unknown>;

export class Field<T = unknown> {
  readonly decode: Decoder<T>;
  readonly schema: JsonSchema;

  constructor(decode: Decoder<T>, schema: JsonSchema) {
    this.decode = decode;
    this.schema = schema;
  }

  /** Adds keywords to the schema alone. The decoder does not enforce them, and fills in no `default`. */
  annotate(keywords: JsonSchema): Field<T> {
    return new Field(this.decode, { ...this.schema, ...keywords });
  }

  /** Sets the text that editors and `kubectl explain` show. */
  describe(description: string): Field<T> {
    return this.annotate({ description });
  }

  /** Accepts fewer values. `keywords` and `holds` must state the same condition. */
  restrict(keywords: JsonSchema, holds: (value: T) => boolean, message: string): Field<T> {
    const decode: Decoder<T> = (value, manifest) => {
      const decoded = this.decode(value, manifest);
      if (!holds(decoded)) throw new FieldError(message);
      return decoded;
    };
    return new Field(decode, { ...this.schema, ...keywords });
  }
}

/** The TypeScript type of a field's values. */
export type ValueOf<F extends Field> = ReturnType<F['decode']>;

type Shape = Record<string, Field>;
type Flattened<T> = { [K in keyof T]: T[K] };
type ObjectOf<S extends Shape, Required extends keyof S> = Flattened<
  { [K in Required]: ValueOf<S[K]> } & { [K in Exclude<keyof S, Required>]?: ValueOf<S[K]> }
>;

/** A condition on several fields of one object. The API server evaluates `cel`, and the decoder calls `holds`. */
interface ObjectRule<T> {
  cel: string;
  holds: (value: T) => boolean;
  /** The field that the error points at. The message then continues a sentence that starts with its name. */
  at?: keyof T & string;
  message: string;
}

interface ObjectOptions<T, Required> {
  required?: Required[];
  /** Unknown fields are refused unless this is `drop`. */
  unknown?: 'refuse' | 'drop';
  rules?: ObjectRule<T>[];
  /** A condition that only the decoder checks. It throws a FieldError. */
  check?: (value: T) => void;
}

function pick<T>(shape: Shape, part: (each: Field) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(shape).map(([name, each]) => [name, part(each)]));
}

function object<S extends Shape, Required extends keyof S & string = never>(
  shape: S,
  { required, unknown = 'refuse', rules = [], check }: ObjectOptions<NoInfer<ObjectOf<S, Required>>, Required> = {},
): Field<ObjectOf<S, Required>> {
  const checkAll = (value: ObjectOf<S, Required>): void => {
    const broken = rules.find(({ holds }) => !holds(value));
    if (broken) throw new FieldError(broken.message, ...(broken.at ? [broken.at] : []));
    check?.(value);
  };
  const decoders = pick(shape, ({ decode }) => decode);
  const validations = rules.map(({ cel, at, message }) => ({ rule: cel, message: at ? `${at} ${message}` : message }));
  return new Field(fields(decoders, { required, unknown, check: checkAll }), {
    type: 'object',
    ...(required && { required }),
    ...(unknown === 'refuse' && { additionalProperties: false }),
    properties: pick(shape, ({ schema }) => schema),
    ...(rules.length > 0 && { 'x-kubernetes-validations': validations }),
  });
}

function wholeNumber(minimum?: number, maximum?: number): Field<number> {
  return new Field(integer(minimum, maximum), {
    type: 'integer',
    ...(minimum !== undefined && { minimum }),
    ...(maximum !== undefined && { maximum }),
  });
}

function integerOr<const Word extends string>(words: Word[], minimum: number, maximum: number): Field<Word | number> {
  const decode: Decoder<Word | number> = (value) => {
    if (typeof value !== 'string') return integer(minimum, maximum)(value);
    const word = words.find((each) => each === value);
    if (word === undefined) throw new FieldError(`expected ${words.join(', ')} or a number without quotes`);
    return word;
  };
  const anyOf = [{ type: 'integer' }, { type: 'string' }];
  return new Field(decode, { anyOf, minimum, maximum, pattern: `^(${words.join('|')})$` });
}

const QUANTITY_PATTERN = '^\\+?(\\d+\\.?\\d*|\\.\\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\\d+)?$';
const string = new Field(text, { type: 'string' });

export const field = {
  string,
  nonEmptyString: string.restrict({ minLength: 1 }, (value) => value !== '', 'must not be empty'),
  boolean: new Field(flag, { type: 'boolean' }),
  integer: wholeNumber,
  /** A whole number within bounds, or one of a few words. */
  integerOr,
  quantity: new Field(quantity, {
    anyOf: [
      { type: 'number', minimum: 0 },
      { type: 'string', pattern: QUANTITY_PATTERN },
    ],
  }),
  oneOf: <const T extends string>(...choices: T[]): Field<T> =>
    new Field(oneOf(...choices), { type: 'string', enum: choices }),
  list: <T>(item: Field<T>): Field<T[]> => new Field(list(item.decode), { type: 'array', items: item.schema }),
  object,
};
