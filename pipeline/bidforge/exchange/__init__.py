"""Other programs' formats: PBN and LIN boards in and out, and exports of a database."""
