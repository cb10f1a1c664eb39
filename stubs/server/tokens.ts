const CHARACTERS_PER_TOKEN = 4;

export const estimateTokenCount = (text: string): number => Math.max(1, Math.ceil(text.length / CHARACTERS_PER_TOKEN));
