import type { FieldSpec, RecordSpec } from '../../lib/schema/spec.ts';
import { literal, Names } from './csharp-names.ts';

/** A field's type in C#, and the expressions that turn a `Value` into one and back. */
export interface CsType {
  name: string;
  read(value: string): string;
  write(typed: string): string;
}

export interface CsField extends CsType {
  /** In the schema. */
  key: string;
  spec: FieldSpec;
}

export type Lines = string[];

export const block = (head: string, ...members: Lines[]): Lines => [
  head,
  '{',
  ...members
    .filter((lines) => lines.length > 0)
    .flatMap((lines, i) => [...(i > 0 ? [''] : []), ...lines])
    .map((line) => line && `    ${line}`),
  '}',
];

export const recordOf = (fields: CsField[], values: string[]): string =>
  `Sdk::Value.Record(${fields.map((field, i) => `(${literal(field.key)}, ${field.write(values[i])})`).join(', ')})`;

export const PAYLOAD_MEMBERS = ['FromValue', 'ToValue', 'ReadField', 'WriteField'];

const plain = (name: string, method: string): CsType => ({
  name,
  read: (value) => `${value}.${method}()`,
  write: (typed) => typed,
});

/** Declares a game's enums and structs. Those that are alike are one type, which is named for its first use. */
export class Types {
  readonly declarations: Lines[] = [];
  /** The arrays that hold the enums' choices. */
  readonly choices: Lines = [];
  private readonly known = new Map<string, CsType>();
  private lambdas = 0;

  constructor(private readonly names: Names) {}

  fieldsOf(record: RecordSpec, owner: string): CsField[] {
    return Object.entries(record).map(([key, spec]) => ({ key, spec, ...this.of(spec, `${owner} ${key}`) }));
  }

  private of(spec: FieldSpec, path: string): CsType {
    switch (spec.type) {
      case 'bool':
        return plain('bool', 'AsBool');
      case 'int':
        // A patch may widen a range under a client that is already out.
        return plain('long', 'AsLong');
      case 'float':
      case 'angle':
        return plain('double', 'AsDouble');
      case 'string':
        return plain('string', 'AsText');
      case 'entity':
        return { ...plain('long?', 'AsId'), write: (typed) => `Sdk::Value.Id(${typed})` };
      case 'enum':
        return this.once(spec.choices, () => this.declareEnum(spec.choices, path));
      case 'struct': {
        const fields = this.fieldsOf(spec.fields, path);
        return this.once({ struct: fields.map(({ key, name }) => [key, name]) }, () =>
          this.declareStruct(fields, path),
        );
      }
      case 'list': {
        const item = this.of(spec.item, path);
        return {
          name: `Generic::IReadOnlyList<${item.name}>`,
          read: (value) => `${value}.AsList(${this.lambda(item.read)})`,
          write: (typed) => `Sdk::Value.List<${item.name}>(${typed}, ${this.lambda(item.write)})`,
        };
      }
      case 'map': {
        const key = spec.key.type === 'entity' ? plain('long', 'AsLong') : this.of(spec.key, `${path} key`);
        const item = this.of(spec.value, path);
        const types = `<${key.name}, ${item.name}>`;
        return {
          name: `Sdk::OrderedMap${types}`,
          read: (value) =>
            `${value}.AsMap${types}(${[key.read, key.write, item.read].map((each) => this.lambda(each)).join(', ')})`,
          write: () => {
            throw new Error('a client writes no map');
          },
        };
      }
    }
  }

  /** No other identifier is an underscore and a letter. */
  private lambda(body: (parameter: string) => string): string {
    const parameter = `_v${++this.lambdas}`;
    const text = `${parameter} => ${body(parameter)}`;
    this.lambdas--;
    return text;
  }

  private once(shape: unknown, declare: () => CsType): CsType {
    const key = JSON.stringify(shape);
    if (!this.known.has(key)) this.known.set(key, declare());
    return this.known.get(key)!;
  }

  private declareEnum(choices: string[], path: string): CsType {
    const [name, members] = [this.names.member(path), new Names()];
    this.declarations.push(
      block(
        `public enum ${name}`,
        choices.map((choice) => `${members.member(choice)},`),
      ),
    );
    this.choices.push(`internal static readonly string[] ${name} = { ${choices.map(literal).join(', ')} };`);
    return {
      name: `Own::${name}`,
      read: (value) => `(Own::${name})${value}.AsChoice(Own::GameChoices.${name})`,
      write: (typed) => `Sdk::Value.Choice(Own::GameChoices.${name}, (int)${typed})`,
    };
  }

  private declareStruct(fields: CsField[], path: string): CsType {
    const name = this.names.member(path);
    const scope = new Names();
    const parameters = fields.map(({ key }) => scope.parameter(key));
    const signature = fields.map((field, i) => `${field.name} ${parameters[i]}`).join(', ');
    const maker = [`public ${name}(${signature}) : base(${recordOf(fields, parameters)}) { }`];
    this.declarations.push(receivedClass(name, fields, maker));
    return {
      name: `Own::${name}`,
      read: (value) => `Own::${name}.FromValue(${value})`,
      write: (typed) => `${typed}?.ToValue() ?? default(Sdk::Value)`,
    };
  }
}

/** A result, an event or a struct. */
export function receivedClass(name: string, fields: CsField[], more: Lines = []): Lines {
  const members = new Names([name, ...PAYLOAD_MEMBERS]);
  return block(
    `public sealed partial class ${name} : Sdk::Payload`,
    [
      ...more,
      `private ${name}(Sdk::Value fields) : base(fields) { }`,
      `internal static Own::${name} FromValue(Sdk::Value fields) => new Own::${name}(fields);`,
    ],
    fields.map(
      (field) =>
        `public ${field.name} ${members.member(field.key)} => ${field.read(`ReadField(${literal(field.key)})`)};`,
    ),
  );
}
