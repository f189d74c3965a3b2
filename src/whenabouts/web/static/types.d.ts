// What the API gives, as /openapi.json describes it, and the shapes that the scripts share.

type Span = [start: number, end: number];
type Kind = "right" | "wrong" | "absent";
type JobKind = "index" | "train" | "detect" | "suggest" | "audit";
type Action = "keep" | "accept" | "adjust" | "drop";
type Topic = "library" | "labels" | "review" | "jobs" | "model" | "connection";
type Fields = Record<string, string | number | boolean | null | undefined>;
type Child = Node | string | false | 0 | null | undefined;
type Tagged<Selector> = Selector extends `${infer Tag}.${string}` ? Tagged<Tag>
  : Selector extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Selector]
  : HTMLElement;

interface Shortcut {
  keys: string[];
  about: string;
  run(event: KeyboardEvent): unknown;
  when?(): boolean;
  repeats?: boolean;
}

interface View {
  shortcuts: Shortcut[];
  /** Show what the address asks for. */
  enter(parameters: URLSearchParams): unknown;
  /** Something has changed on the server, whoever changed it. */
  update(changed: Set<Topic>): unknown;
  leave?(): void;
}

interface Lane {
  name: string;
  tone: string;
  bars: { span: Span; text?: string; tone?: string; pick(): unknown }[];
}

/** With no id there is only a clock, and `absence` says why. */
interface Playable {
  id: string | null;
  duration: number;
  absence: string;
}

/** The view opens on `focus`. With `drawable`, a drag along the editor's lane makes the span anew. */
interface Layout {
  spans: Span[];
  focus: Span[];
  lanes: Lane[];
  editorName: string;
  editorTone?: string;
  withCurve?: boolean;
  drawable?: boolean;
}

interface Curve {
  seconds_per_row: number;
  values: number[];
}

interface Amount {
  videos: number;
  seconds: number;
}

interface Step {
  id: number;
  what: string;
}

interface Job {
  id: number;
  made: string;
  kind: JobKind;
  state: "waiting" | "running" | "done" | "failed" | "cancelled";
  stage: string;
  share: number | null;
  message: string;
  request: { folder?: string; complete?: boolean };
}

interface ProjectState {
  folder: string;
  library: Amount & { path: string; indexing: boolean; warm: boolean };
  labels: number;
  model: string;
  opens_on_review: boolean;
  jobs: Job[];
  undo: Step | null;
  redo: Step | null;
  revisions: { library: string; labels: number; review: string | null };
}

interface InVideo {
  video: string;
  shown_as: string;
  duration: number;
  has_file: boolean;
}

interface Video extends InVideo {
  video_id: string;
  has_picture: boolean;
  state: "current" | "changed" | "missing";
  labels: number;
}

interface Moment extends InVideo {
  video_id: string;
  query: string;
  start: number;
  end: number;
  score: number;
  matched: "picture" | "words";
  words: string | null;
  note: string | null;
  recorded: string | null;
  marked: "right" | "wrong" | null;
  label_id: number | null;
  label_span: Span | null;
}

interface Found extends Amount {
  moments: Moment[];
  doubtful: Moment[];
  undated: string[];
}

interface JobMoments {
  job: Job;
  counts: Record<string, number>;
  moments: Moment[];
}

interface Label extends InVideo {
  id: number;
  video_id: string | null;
  query: string;
  kind: Kind;
  start: number;
  end: number;
  to_check: boolean;
}

interface LabelPage {
  total: number;
  labels: Label[];
}

interface QueryCount {
  query: string;
  right: number;
  wrong: number;
  absent: number;
}

interface ClassResult {
  events: number;
  listed: number;
  precision: number | null;
  recall: number | null;
  f1: number | null;
}

interface Model {
  name: string;
  made: string;
  labels: number;
  verdict: string;
  queries: string[];
  classes: Record<string, ClassResult | undefined>;
  untrained_classes: Record<string, ClassResult | undefined>;
}

interface Decision {
  id: number;
  position: number;
  action: Action;
  spans: Span[];
}

interface ReviewState {
  folder: string;
  of_project: boolean;
  file: string | null;
  revision: string;
  in_plain_words: string[];
  too_weak: boolean;
  labels: number;
  flagged: number;
  flagged_decided: number;
  decided: Record<Action, number>;
  undecided_corrections: number;
  lag_share: number;
  shift_by: number | null;
  can_shift: boolean;
  stray: number;
  unapplied: number;
  latest: Decision | null;
}

interface Row {
  place: string;
  row: number;
  spans: Span[];
}

interface Suspect extends Row {
  key: string;
  position: number;
  query: string;
  video: string;
  shown_as: string;
  video_id: string | null;
  duration: number;
  extra: Record<string, unknown>;
  suspicion: number;
  flagged: boolean;
  reason: string;
  suggested: Span[];
  rivals: Row[];
  decision: Decision | null;
}
