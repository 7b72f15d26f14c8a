import type { JsonFlag } from "../flags.js";

export interface DoctorFlags extends JsonFlag {
  readonly agent?: string;
  readonly upstream?: string;
  readonly model?: string;
  readonly apiKeyEnv?: string;
  readonly full?: boolean;
  readonly profile?: string;
  readonly store?: string;
  readonly config?: string;
}
