// What the server answers under /api/. Only the type checker reads this file.

/** Plain and marked text in turns, starting with plain. */
export type Marked = string[];

export interface Overview {
  project: string;
  read_only: boolean;
  targets: string[];
  total: number;
  deleted: number;
  scopes: { scope: string; count: number }[];
  tags: { tag: string; count: number }[];
}

export interface Row {
  id: string;
  source?: string;
  superseded_by?: string;
  title: string;
  marked: { title: Marked; excerpt: Marked };
  store?: string;
  scope?: string;
  importance?: number;
  updated_at?: string;
  stale?: string[];
}

export interface Rows {
  results: Row[];
  has_more: boolean;
  warnings?: string[];
}

export interface DiffLine {
  change: "same" | "added" | "removed" | "gap";
  parts: Marked;
}

export interface Change {
  revision: number;
  updated_at: string;
  fields: { name: string; before: string; after: string }[];
  content: DiffLine[];
  data: DiffLine[];
}

export interface History {
  changes: Change[];
  has_more: boolean;
}

export interface Memory {
  id: string;
  store: string;
  scope: string;
  key?: string;
  title: string;
  content: string;
  html: string;
  data?: string;
  tags: string[];
  kind: string;
  importance: number;
  unpinned_importance: number;
  revision: number;
  created_at: string;
  updated_at: string;
  last_used_at: string;
  deleted_at?: string;
  superseded_by?: string;
  use_count: number;
  strength: number;
  shared?: boolean;
  promoted_to?: Record<string, string>;
  files?: string[];
  stale?: string[];
  present_files: string[];
  relations?: { id: string; title: string; rel: string; direction: string }[];
  curve: { points: [number, number][]; faded_below: number; half_life_days: number };
  changes: History;
  since?: Change;
}

export interface Note {
  source: string;
  title: string;
  url?: string;
  tags?: string[];
  html: string;
}

export interface Graph {
  nodes: { id: string; title: string; scope: string }[];
  edges: { from: string; to: string; rel: string }[];
  has_more: boolean;
}

export interface Entry {
  id: string;
  title: string;
  scope: string;
  revision: number;
  use_count: number;
  updated_at: string;
  last_used_at: string;
}

export interface Twin extends Entry {
  excerpt: string;
  can_supersede: boolean;
}

export interface Review {
  counts: { stale: number; duplicates: number; faded: number; promotable: number };
  stale: (Entry & { stale: string[]; present_files: string[] })[];
  duplicates: { newer: Twin; older: Twin }[];
  faded: Entry[];
  promotable: Entry[];
  warnings?: string[];
}

export interface Reads {
  overview: Overview;
  search: Rows;
  list: Rows;
  memory: Memory;
  note: Note;
  history: History;
  graph: Graph;
  review: Review;
}

interface Done {
  warnings?: string[];
}

export interface Writes {
  write: { id: string; warnings?: string[]; similar?: { title: string }[] };
  preview: { html: string };
  promote: { results: { status: string; markdown?: string; error?: string }[] };
  delete: Done;
  restore: Done;
  relate: Done;
  touch: Done;
}
