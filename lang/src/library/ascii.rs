//! The methods of `u8` as an ASCII character.

use super::library;

library! {
    pub fn is_ascii(x: u8) -> bool { x < 0x80 }
    pub fn is_digit(x: u8) -> bool { x.wrapping_sub(b'0') < 10 }
    pub fn is_lowercase(x: u8) -> bool { x.wrapping_sub(b'a') < 26 }
    pub fn is_uppercase(x: u8) -> bool { x.wrapping_sub(b'A') < 26 }
    pub fn is_alphabetic(x: u8) -> bool { is_lowercase(x | 0x20) }
    pub fn is_alphanumeric(x: u8) -> bool { is_alphabetic(x) | is_digit(x) }
    pub fn is_whitespace(x: u8) -> bool { matches!(x, b'\t' | b'\n' | 0x0c | b'\r' | b' ') }
    pub fn is_hexdigit(x: u8) -> bool { is_digit(x) | ((x | 0x20).wrapping_sub(b'a') < 6) }
    pub fn is_graphic(x: u8) -> bool { matches!(x, b'!'..=b'~') }
    pub fn is_punctuation(x: u8) -> bool { is_graphic(x) & !is_alphanumeric(x) }
    pub fn is_control(x: u8) -> bool { (x < b' ') | (x == 0x7f) }
    pub fn eq_ignore_case(a: u8, b: &u8) -> bool { to_lowercase(a) == to_lowercase(*b) }
    pub fn to_lowercase(x: u8) -> u8 { x | (is_uppercase(x) as u8) << 5 }
    pub fn to_uppercase(x: u8) -> u8 { x ^ (is_lowercase(x) as u8) << 5 }
}
