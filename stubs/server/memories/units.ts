export const formatTimestamp = (ms: number): string => new Date(ms).toISOString();
export const formatOptionalTimestamp = (ms: number | null): string | null => (ms === null ? null : formatTimestamp(ms));
export const toSeconds = (ms: number | null): number | null => (ms === null ? null : Math.floor(ms / 1000));

export const tokenizeText = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
