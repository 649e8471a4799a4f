import type { Id, NamesWith, ValueOf, ValuesOf } from './fields.ts';
import type { DefinitionOf, Schema } from './schema.ts';
import type { Audience } from './spec.ts';

type Flat<T> = { [Key in keyof T]: T[Key] } & {};
type Nothing = Record<never, never>;
type Part<S, Key extends string> = DefinitionOf<S> extends { readonly [K in Key]: infer Found } ? Found : Nothing;

export type Kind<S> = keyof Part<S, 'entities'> & string;
export type AvatarKind<S> = Extract<Part<S, 'avatar'>, Kind<S>>;

export type Section = 'commands' | 'results' | 'messages' | 'events' | 'outputs';
export type NameIn<S, In extends Section> = keyof Part<S, In> & string;

/** A payload as its handler gets it. */
export type Received<S, In extends Section, Name extends NameIn<S, In>> = Flat<ValuesOf<Part<S, In>[Name]>>;

/** A payload as its sender writes it: fields with a default may be left out. */
export type Sent<S, In extends Section, Name extends NameIn<S, In>> = WithDefaults<Part<S, In>[Name]>;

type WithDefaults<F> = Flat<
  Omit<ValuesOf<F>, NamesWith<F, { defaulted: true }>> & Partial<Pick<ValuesOf<F>, NamesWith<F, { defaulted: true }>>>
>;

/** A payload argument, which may be left out if it has no required field. */
export type PayloadArgument<P> = Nothing extends P ? [payload?: P] : [payload: P];

export type Result<S, Name> = Name extends NameIn<S, 'results'> ? Received<S, 'results', Name> : void;

export type Params<S> = Flat<ValuesOf<Part<S, 'params'>>>;

/** One tick's input. */
export type Input<S extends Schema> = Flat<ValuesOf<Part<S, 'input'>>>;

export type Position<S> =
  Part<S, 'world'> extends { readonly elevation: unknown }
    ? { x: number; y: number; z: number }
    : { x: number; y: number };

type FieldsFor<S, K extends Kind<S>, A extends Audience, F = Part<S, 'entities'>[K]> = {
  -readonly [Name in NamesWith<F, { audience: A }>]: ValueOf<F[Name]>;
};

export type Entity<S, K extends Kind<S>, A extends Audience> = K extends unknown
  ? Flat<{ readonly id: Id; readonly kind: K } & Position<S> & FieldsFor<S, K, A>>
  : never;

/** An entity as its own rules have it: every field, writable. */
export type Self<S extends Schema, K extends Kind<S> = Kind<S>> = Entity<S, K, Audience>;

/** An entity as others see it: public fields, read-only. */
export type View<S extends Schema, K extends Kind<S> = Kind<S>> = Readonly<Entity<S, K, 'everyone'>>;

/** Any of an entity's fields. The others take their defaults. */
export type SomeFields<S, K extends Kind<S>> = Partial<Flat<Position<S> & FieldsFor<S, K, Audience>>>;

export type SpawnFields<S, K extends Kind<S>> = SomeFields<S, K> & { x: number; y: number };

/** Only a login makes an avatar. */
export type SpawnKind<S> = Exclude<Kind<S>, AvatarKind<S>>;

export type Address = Id | { readonly player: string } | null;
