export interface Line {
  cents: number;
  quantity: number;
}
